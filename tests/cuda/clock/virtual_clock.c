/* Preloaded, this makes the fake driver's clock the process's CLOCK_MONOTONIC. The program and the
 * profiler then see the same times on a busy machine as on a quiet one. */
#include "api/controls.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { SECOND_NS = 1000000000 };

static _Atomic(const struct virtual_clock *) followed;
static uint64_t origin_ns;

static uint64_t ns_of(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * SECOND_NS + (uint64_t)time->tv_nsec;
}

static struct timespec time_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

static uint64_t read_ns(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return ns_of(&now);
}

void virtual_clock_follow(const struct virtual_clock *clock)
{
    origin_ns = read_ns(CLOCK_MONOTONIC);
    followed = clock;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
EXPORT int clock_gettime(clockid_t id, struct timespec *now)
{
    const struct virtual_clock *clock = followed;
    if (!clock || id != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, id, now);
    *now = time_of(origin_ns + clock->now_ns());
    return 0;
}

/* It really sleeps as well, so that other threads get their turn. */
EXPORT int nanosleep(const struct timespec *length, struct timespec *left)
{
    const struct virtual_clock *clock = followed;
    if (clock)
        clock->pass_time(ns_of(length));
    return (int)syscall(SYS_nanosleep, length, left);
}

/* The kernel would hold a virtual deadline against the real clock. */
EXPORT int sem_clockwait(sem_t *semaphore, clockid_t id, const struct timespec *deadline)
{
    uint64_t now_ns = read_ns(id), due_ns = ns_of(deadline);
    struct timespec until =
        time_of(read_ns(CLOCK_REALTIME) + (due_ns > now_ns ? due_ns - now_ns : 0));
    return sem_timedwait(semaphore, &until);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
