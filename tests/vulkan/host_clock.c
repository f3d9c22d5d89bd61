/* A host clock that a script can hold, for behaviour that depends on the time between two calls.
 * The player exports clock_gettime, so ktrace reads this one. */
#include "player.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000 };

static _Thread_local int64_t held_ns;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!held_ns || clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, now);
    held_ns++;
    *now = (struct timespec){held_ns / SECOND_NS, held_ns % SECOND_NS};
    return 0;
}

/* Until release_clock, time passes on this thread by only 1 ns for each reading. */
void play_hold_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    held_ns = now.tv_sec * SECOND_NS + now.tv_nsec;
}

void play_release_clock(void)
{
    held_ns = 0;
}
