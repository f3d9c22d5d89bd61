/* A disk that stops at the first full buffer: it says "ready", and goes on once the file "back" is
 * there. */
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n)
{
    if (fd > STDERR_FILENO && n >= BUFSIZ && access("back", F_OK) != 0) {
        syscall(SYS_write, STDOUT_FILENO, "ready\n", sizeof "ready\n" - 1);
        while (access("back", F_OK) != 0)
            usleep(1000);
    }
    return syscall(SYS_write, fd, buf, n);
}
