#include "report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* As in Linux. */

/* The rule of fs.protected_symlinks, which the kernel cannot apply to a link that is read here. */
static bool is_planted(const struct stat *link, const char *folder)
{
    struct stat status;
    return link->st_uid != geteuid() && stat(folder, &status) == 0 && status.st_mode & S_ISVTX &&
           status.st_mode & S_IWOTH && status.st_uid != link->st_uid;
}

/* Returns 0 or an errno. */
static int follow(struct kt_destination *destination, const struct stat *link)
{
    char *path = destination->path, *slash = strrchr(path, '/'), text[PATH_MAX];
    size_t folder_bytes = slash ? (size_t)(slash + 1 - path) : 0;
    struct statfs file_system;

    memcpy(mempcpy(text, path, folder_bytes), ".", sizeof ".");
    if (is_planted(link, text))
        return EACCES;
    /* A link in /proc stands for an open file, which a rename would take from its writer. */
    if (statfs(text, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC) {
        destination->is_stream = true;
        return 0;
    }

    ssize_t bytes = readlink(path, text, sizeof text);
    if (bytes < 0)
        return errno;
    if (text[0] == '/')
        folder_bytes = 0;
    if (folder_bytes + (size_t)bytes >= PATH_MAX)
        return ENAMETOOLONG;
    *(char *)mempcpy(path + folder_bytes, text, (size_t)bytes) = '\0';
    return 0;
}

int kt_destination_find(const char *path, struct kt_destination *destination)
{
    struct stat status;

    destination->is_stream = false;
    if (!memccpy(destination->path, path, '\0', PATH_MAX))
        return ENAMETOOLONG;
    /* realpath would refuse a link whose target is yet to be made. */
    for (int links = 0; lstat(destination->path, &status) == 0; links++) {
        if (!S_ISLNK(status.st_mode)) {
            destination->is_stream = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
            break;
        }
        int error = links < MAX_LINKS ? follow(destination, &status) : ELOOP;
        if (error || destination->is_stream)
            return error;
    }
    return 0;
}

static bool is_open_as(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

int kt_destination_open(const struct kt_destination *stream, bool waits)
{
    /* Opened anew, a file would have an offset of its own, and a socket would refuse. */
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        if (is_open_as(stream->path, standard))
            return fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return open(stream->path,
                O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | (waits ? 0 : O_NONBLOCK));
}
