#include "report/save.h"

#include "base/base.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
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

struct sink {
    int descriptor, error;
    pid_t owner;
};

/* A child forked meanwhile inherits the stream, and its exit() would flush a second copy of the
 * buffer into the report. */
static ssize_t write_as_owner(void *cookie, const char *data, size_t bytes)
{
    struct sink *sink = cookie;
    for (size_t done = 0; done < bytes && !sink->error && getpid() == sink->owner;) {
        ssize_t step = write(sink->descriptor, data + done, bytes - done);
        if (step >= 0)
            done += (size_t)step;
        else if (errno != EINTR)
            sink->error = errno;
    }
    return (ssize_t)bytes;
}

static int fill(int descriptor, bool (*put)(const void *, FILE *), const void *context)
{
    /* Not on the stack, which a child may reuse for a thread of its own. */
    struct sink *sink = malloc(sizeof *sink);
    FILE *out =
        sink ? fopencookie(sink, "w", (cookie_io_functions_t){.write = write_as_owner}) : NULL;
    int error = ENOMEM;

    if (out) {
        *sink = (struct sink){descriptor, 0, getpid()};
        error = put(context, out) ? 0 : errno ? errno : EIO;
        fclose(out);
        error = error ? error : sink->error;
    }
    free(sink);
    return close(descriptor) != 0 && !error ? errno : error;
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
