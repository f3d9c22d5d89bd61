#include "report/save.h"

#include "core/base.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int make_folders(char *path)
{
    int error = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        /* Only the last counts: a folder that exists may refuse with another error than EEXIST. */
        if (mkdir(path, 0777) == 0 || errno == EEXIST)
            error = 0;
        else if (!error)
            error = errno;
        *slash = '/';
    }
    return error;
}

/* Returns the descriptor, or -1 with errno set. mkstemp would ignore the umask. */
static int create_beside(const char *path, char temporary[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    int folder_bytes = slash ? (int)(slash + 1 - path) : 0;
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

    /* The time keeps apart equal thread ids in containers that share a folder. */
    if (snprintf(temporary, PATH_MAX, "%.*s.ktrace-%d-%" PRIx64 ".tmp", folder_bytes, path,
                 (int)gettid(), kt_now_ns()) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int descriptor = open(temporary, flags, 0666);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    errno = make_folders(temporary);
    return errno ? -1 : open(temporary, flags, 0666);
}

static int fill(int descriptor, bool (*write)(const void *, FILE *), const void *context)
{
    FILE *out = fdopen(descriptor, "w");
    int error = errno;
    if (!out) {
        close(descriptor);
        return error;
    }
    errno = 0;
    bool written = write(context, out) && fflush(out) == 0 && !ferror(out);
    error = written ? 0 : errno ? errno : EIO;
    if (fclose(out) != 0 && !error)
        error = errno;
    return error;
}

int kt_file_save(const char *path, bool (*write)(const void *context, FILE *out),
                 const void *context)
{
    char temporary[PATH_MAX];
    int descriptor = create_beside(path, temporary);
    if (descriptor < 0)
        return errno;

    int error = fill(descriptor, write, context);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}
