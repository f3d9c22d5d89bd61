#include "base/xdg.h"

#include "base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool find_under(char path[PATH_MAX], const char *folders, const char *subfolder,
                       const char *relative_path)
{
    while (folders && *folders) {
        int bytes = (int)strcspn(folders, ":");
        int needed =
            snprintf(path, PATH_MAX, "%.*s%s/%s", bytes, folders, subfolder, relative_path);
        if (bytes && needed < PATH_MAX && access(path, F_OK) == 0)
            return true;
        folders += bytes + (folders[bytes] == ':');
    }
    return false;
}

bool kt_xdg_find(char path[PATH_MAX], const char *relative_path)
{
    /* Some programs look in the usual place even when its variable is set. */
    const char *home = getenv("HOME");
    const struct {
        const char *folders, *subfolder;
    } places[] = {
        {getenv("XDG_CONFIG_HOME"), ""}, {getenv("XDG_DATA_HOME"), ""},   {home, "/.config"},
        {home, "/.local/share"},         {getenv("XDG_CONFIG_DIRS"), ""}, {"/etc/xdg:/etc", ""},
        {getenv("XDG_DATA_DIRS"), ""},
    };
    for (size_t i = 0; i < KT_LENGTH(places); i++)
        if (find_under(path, places[i].folders, places[i].subfolder, relative_path))
            return true;
    return false;
}
