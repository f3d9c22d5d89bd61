#include "base/message.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

void kt_write_stderr(const char *text, size_t bytes)
{
    KT_KEEP_ERRNO;
    sigset_t pipe_only, before, pending;

    if (!stderr_takes_messages())
        bytes = 0;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    sigpending(&pending);
    while (bytes) {
        ssize_t written = write(STDERR_FILENO, text, bytes);
        if (written < 0 && errno == EINTR)
            continue;
        /* Take back the signal that this write raised, but not one of the program's. */
        if (written < 0 && errno == EPIPE && !sigismember(&pending, SIGPIPE))
            sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
        if (written <= 0)
            break;
        text += written;
        bytes -= (size_t)written;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static size_t format_line(char line[KT_MESSAGE_BYTES], const char *format, va_list arguments)
{
    size_t start = (size_t)(stpcpy(line, "ktrace: ") - line);
    vsnprintf(line + start, KT_MESSAGE_BYTES - start, format, arguments);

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
    size_t bytes = format_line(line, format, arguments);
    va_end(arguments);
    return bytes;
}

void kt_warn(const char *format, ...)
{
    char line[KT_MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    size_t bytes = format_line(line, format, arguments);
    va_end(arguments);
    kt_write_stderr(line, bytes);
}
