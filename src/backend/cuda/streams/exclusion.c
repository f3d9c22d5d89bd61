#include "backend/cuda/streams/exclusion.h"

#include <sched.h>

#define LONGEST_WAIT_NS KT_MILLISECOND
/* Threads past this many share a slot, and may then disturb a reading unnoticed. */
enum { SLOTS = 128 };

/* The stream that each thread is launching into, or 0. */
static struct slot {
    _Alignas(64) _Atomic uint64_t stream;
} slots[SLOTS];
static _Atomic uint64_t threads_seen;
static KT_THREAD_LOCAL uint64_t own_number;

uint64_t kt_launching_thread_number(void)
{
    if (!own_number)
        own_number = ++threads_seen;
    return own_number;
}

bool kt_only_this_thread_has_launched(void)
{
    return threads_seen == 1 && own_number == 1;
}

/* False once the wait has lasted too long. *deadline_ns starts as 0. */
static bool wait_a_moment(uint64_t *deadline_ns)
{
    uint64_t now_ns = kt_now_ns();
    if (!*deadline_ns)
        *deadline_ns = now_ns + LONGEST_WAIT_NS;
    sched_yield();
    return now_ns < *deadline_ns;
}

static KT_RARE void wait_to_share(struct kt_exclusion *exclusion, uint64_t stream)
{
    struct slot *slot = &slots[kt_launching_thread_number() % SLOTS];
    uint64_t deadline_ns = 0;

    for (slot->stream = stream; exclusion->holder == stream && !exclusion->disturbed;
         slot->stream = stream) {
        slot->stream = 0;
        while (exclusion->holder == stream && !exclusion->disturbed)
            if (!wait_a_moment(&deadline_ns))
                exclusion->disturbed = true;
    }
}

void kt_exclusion_share(struct kt_exclusion *exclusion, uint64_t stream)
{
    /* Each side announces itself before it looks for the other. A fence would cost more than all
     * the counting, and without one only two launches within nanoseconds can miss each other. */
    atomic_store_explicit(&slots[kt_launching_thread_number() % SLOTS].stream, stream,
                          memory_order_relaxed);
    if (exclusion->holder == stream)
        wait_to_share(exclusion, stream);
}

void kt_exclusion_unshare(void)
{
    atomic_store_explicit(&slots[own_number % SLOTS].stream, 0, memory_order_release);
}

bool kt_exclusion_acquire(struct kt_exclusion *exclusion, uint64_t stream)
{
    uint64_t deadline_ns = 0;

    kt_launching_thread_number();
    for (uint64_t holder = 0; !atomic_compare_exchange_strong(&exclusion->holder, &holder, stream);
         holder = 0) {
        /* A holder that has kept others waiting once is stuck in its launch. */
        if (exclusion->disturbed)
            return false;
        if (!wait_a_moment(&deadline_ns)) {
            exclusion->disturbed = true;
            return false;
        }
    }
    for (uint64_t number = 1; number <= threads_seen && number <= SLOTS; number++)
        while (slots[number % SLOTS].stream == stream && !exclusion->disturbed)
            if (!wait_a_moment(&deadline_ns))
                exclusion->disturbed = true;
    return true;
}

void kt_exclusion_release(struct kt_exclusion *exclusion)
{
    exclusion->disturbed = false;
    exclusion->holder = 0;
}

bool kt_exclusion_others_are_launching(void)
{
    for (uint64_t number = 1; number <= threads_seen && number <= SLOTS; number++)
        if (slots[number % SLOTS].stream)
            return true;
    return false;
}

void kt_exclusion_forget(void)
{
    for (uint64_t number = 1; number <= threads_seen && number <= SLOTS; number++)
        slots[number % SLOTS].stream = 0;
    threads_seen = own_number = 0;
}
