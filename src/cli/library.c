#include "cli/library.h"

#include "base/message.h"
#include "cli/command.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static char *library_in(const char *folder, const char *subfolder)
{
    char *path = kt_text("%s/%s/" KT_LIBRARY_NAME, folder, subfolder);
    char *found = realpath(path, NULL);
    free(path);
    return found;
}

/* Only places relative to the command count, so that an installed tree can be moved. */
char *kt_find_library(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        kt_warn("/proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    const char *folder = dirname(self);
    char *found = library_in(folder, ".");
    if (!found)
        found = library_in(folder, KT_LIBDIR_FROM_BINDIR);
    if (!found)
        kt_warn(KT_LIBRARY_NAME " is in neither %s nor %s/" KT_LIBDIR_FROM_BINDIR, folder, folder);
    free(self);
    return found;
}
