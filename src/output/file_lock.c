#include "output/file_lock.h"

#include "output/identity.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* A name that is too long comes out empty, which names no file. */
static void name_beside(const char *path, char beside[PATH_MAX])
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (snprintf(beside, PATH_MAX, "%.*s.%s.lock", (int)(name - path), path, name) >= PATH_MAX)
        beside[0] = '\0';
}

/* True unless another process holds the lock. */
static bool try_lock(int descriptor, int kind)
{
    return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Closes the descriptor, keeps its lock, and drops the one held before. */
static void hold(struct kt_file_lock *lock, int descriptor)
{
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (lock->mapping)
        munmap(lock->mapping, 1);
    lock->mapping = mapping == MAP_FAILED ? NULL : mapping;
    if (lock->mapping)
        madvise(mapping, 1, MADV_DONTFORK);
}

enum age { MISSING, BEFORE_RUN, OF_RUN };

static enum age age_of(const char *path)
{
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return MISSING;
    uint64_t written_ns =
        (uint64_t)file.st_mtim.tv_sec * KT_SECOND + (uint64_t)file.st_mtim.tv_nsec;
    return written_ns < kt_run.started_ns ? BEFORE_RUN : OF_RUN;
}

bool kt_file_predates_run(const char *path)
{
    return age_of(path) == BEFORE_RUN;
}

bool kt_file_is_claimed(const char *path)
{
    char beside[PATH_MAX];
    name_beside(path, beside);
    return age_of(beside) == OF_RUN;
}

void kt_file_stamp(const char *path)
{
    /* The file system's own clock is coarse, and may be another machine's. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

static bool is_in_use(const char *path)
{
    /* NFS gives an exclusive lock only to a writer. */
    int descriptor = open(path, O_RDWR | OPEN_FLAGS);
    bool locked = descriptor >= 0 && !try_lock(descriptor, LOCK_EX);
    if (descriptor >= 0)
        close(descriptor);
    return locked || age_of(path) == OF_RUN;
}

bool kt_file_lock_take(struct kt_file_lock *lock, const char *path)
{
    char beside[PATH_MAX];
    name_beside(path, beside);
    int descriptor = open(beside, O_RDWR | O_CREAT | OPEN_FLAGS, 0666);
    if (descriptor < 0)
        return !is_in_use(path);

    bool locked = try_lock(descriptor, LOCK_EX);
    if (locked && !is_in_use(path)) {
        kt_file_stamp(beside);
        hold(lock, descriptor);
        lock->is_beside = true;
        return true;
    }
    if (locked)
        unlink(beside);
    close(descriptor);
    return false;
}

void kt_file_lock_renew(struct kt_file_lock *lock, const char *path, bool written)
{
    int descriptor = written ? open(path, O_RDONLY | OPEN_FLAGS) : -1;
    if (descriptor >= 0) {
        try_lock(descriptor, LOCK_SH);
        hold(lock, descriptor);
    }
    if (lock->is_beside) {
        char beside[PATH_MAX];
        name_beside(path, beside);
        unlink(beside);
        lock->is_beside = false;
    }
}
