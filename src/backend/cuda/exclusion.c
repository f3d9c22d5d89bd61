#include "backend/cuda/exclusion.h"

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

static uint64_t thread_number(void)
{
    if (!own_number)
        own_number = ++threads_seen;
    return own_number;
}

uint64_t kt_stream_key(CUcontext context, CUstream stream)
{
    if (stream == CU_STREAM_LEGACY)
        return (uintptr_t)context;
    if (stream == CU_STREAM_PER_THREAD)
        return (uintptr_t)context + thread_number() * UINT64_C(0x9e3779b97f4a7c15);
    return (uintptr_t)stream;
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
    struct slot *slot = &slots[thread_number() % SLOTS];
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
    atomic_store_explicit(&slots[thread_number() % SLOTS].stream, stream, memory_order_relaxed);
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

bool kt_exclusion_release(struct kt_exclusion *exclusion)
{
    bool alone = !atomic_exchange(&exclusion->disturbed, false);
    exclusion->holder = 0;
    return alone;
}

void kt_exclusion_forget(void)
{
    for (uint64_t number = 1; number <= threads_seen && number <= SLOTS; number++)
        slots[number % SLOTS].stream = 0;
}
