#include "core/message.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void kt_write_stderr(const char *text, size_t bytes)
{
    int saved_errno = errno;
    sigset_t pipe_only, before, pending;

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
    errno = saved_errno;
}

void kt_warn(const char *format, ...)
{
    char line[2048] = "ktrace: ";
    size_t start = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start, format, arguments);
    va_end(arguments);

    size_t bytes = strlen(line);
    for (size_t i = start; i < bytes; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = '?';
    line[bytes] = '\n';
    kt_write_stderr(line, bytes + 1);
}
