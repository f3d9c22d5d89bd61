#include "base/message.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "ktrace: "

static bool remembered;
static struct stat first_stderr;

void kt_stderr_remember(void)
{
    fstat(STDERR_FILENO, &first_stderr);
    remembered = true;
}

static bool stderr_takes_messages(void)
{
    struct stat now;
    if (!remembered)
        return true;
    return fstat(STDERR_FILENO, &now) == 0 &&
           ((now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino) ||
            isatty(STDERR_FILENO));
}

ssize_t kt_write_without_sigpipe(int descriptor, const void *data, size_t bytes)
{
    sigset_t pipe_only, before, pending;

    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    sigpending(&pending);
    ssize_t written = write(descriptor, data, bytes);

    KT_KEEP_ERRNO;
    /* Take back the signal that this write raised, but not one of the program's. */
    if ((written < 0 ? errno == EPIPE : (size_t)written < bytes) && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
}

void kt_write_stderr(const char *text, size_t bytes)
{
    KT_KEEP_ERRNO;

    if (!stderr_takes_messages())
        return;
    while (bytes) {
        ssize_t written = kt_write_without_sigpipe(STDERR_FILENO, text, bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            break;
        text += written;
        bytes -= (size_t)written;
    }
}

static size_t format_line(char *line, size_t room, const char *format, va_list arguments)
{
    size_t start = (size_t)(stpcpy(line, PREFIX) - line);
    vsnprintf(line + start, room - start, format, arguments);

    size_t bytes = strlen(line);
    for (size_t i = start; i < bytes; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    line[bytes] = '\n';
    return bytes + 1;
}

size_t kt_format_message(char line[KT_MESSAGE_BYTES], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = format_line(line, KT_MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    return bytes;
}

void kt_warn(const char *format, ...)
{
    va_list arguments;

    /* The thread may be one of the program's with a small stack, so take only what is needed. */
    va_start(arguments, format);
    size_t needed = sizeof PREFIX + (unsigned)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char line[needed < KT_MESSAGE_BYTES ? needed : KT_MESSAGE_BYTES];

    va_start(arguments, format);
    size_t bytes = format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    kt_write_stderr(line, bytes);
}
