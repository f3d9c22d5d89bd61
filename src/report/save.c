#include "report/save.h"

#include "base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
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
    int patience_ms; /* How long a reader may take nothing; negative for ever. */
    bool is_stream;
};

/* Returns as write() does. */
static ssize_t write_some(const struct sink *sink, const char *data, size_t bytes)
{
    if (!sink->is_stream)
        return write(sink->descriptor, data, bytes);

    int ready = poll(&(struct pollfd){sink->descriptor, POLLOUT}, 1, sink->patience_ms);
    if (ready == 0)
        errno = ETIMEDOUT;
    /* Standard output may block, but a pipe that is ready takes this much at once. */
    return ready <= 0 ? -1
                      : kt_write_without_sigpipe(sink->descriptor, data,
                                                 bytes < PIPE_BUF ? bytes : PIPE_BUF);
}

static ssize_t write_all(void *cookie, const char *data, size_t bytes)
{
    struct sink *sink = cookie;
    for (size_t done = 0; done < bytes && !sink->error;) {
        ssize_t step = write_some(sink, data + done, bytes - done);
        if (step >= 0)
            done += (size_t)step;
        else if (errno != EINTR && !(errno == EAGAIN && sink->is_stream))
            sink->error = errno;
    }
    return (ssize_t)bytes;
}

/* Takes a stream off glibc's list of all streams. glibc exports it, but has no header for it. */
void _IO_un_link(FILE *stream);

static int fill(struct sink sink, kt_put_function *put, const void *context)
{
    FILE *out = fopencookie(&sink, "w", (cookie_io_functions_t){.write = write_all});
    int error = ENOMEM;

    if (out) {
        /* Or the program's fflush(NULL) would wait for the disk, and then write the buffer to its
         * own descriptor of that number. So would exit() in a forked child. */
        _IO_un_link(out);
        error = put(context, out) ? 0 : errno ? errno : EIO;
        fclose(out);
        error = error ? error : sink.error;
    }
    return close(sink.descriptor) != 0 && !error ? errno : error;
}

static int replace(const char *path, kt_put_function *put, const void *context)
{
    char temporary[PATH_MAX];
    int descriptor = create_beside(path, temporary);
    if (descriptor < 0)
        return errno;

    int error = fill((struct sink){descriptor}, put, context);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

int kt_destination_save(const struct kt_destination *destination, int patience_ms,
                        kt_put_function *put, const void *context)
{
    if (!destination->is_stream)
        return replace(destination->path, put, context);
    int descriptor = kt_destination_open(destination, patience_ms < 0);
    return descriptor < 0 ? errno
                          : fill((struct sink){descriptor, 0, patience_ms, true}, put, context);
}

int kt_file_save(const char *path, kt_put_function *put, const void *context)
{
    struct kt_destination destination;
    int error = kt_destination_find(path, &destination);
    return error ? error : kt_destination_save(&destination, -1, put, context);
}
