#include "backend/cuda/exclusion.h"

#include <sched.h>

#define LONGEST_WAIT_NS KT_MILLISECOND
/* Threads past this many share a seat, and may then disturb a reading unnoticed. */
enum { SEATS = 128 };

/* The stream that each thread is launching into, or 0. */
static struct seat {
    _Alignas(64) _Atomic uint64_t stream;
} seats[SEATS];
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

static KT_RARE void wait_to_pass(struct kt_turn *turn, uint64_t stream)
{
    struct seat *seat = &seats[thread_number() % SEATS];
    uint64_t deadline_ns = 0;

    for (seat->stream = stream; turn->holder == stream && !turn->disturbed; seat->stream = stream) {
        seat->stream = 0;
        while (turn->holder == stream && !turn->disturbed)
            if (!wait_a_moment(&deadline_ns))
                turn->disturbed = true;
    }
}

void kt_turn_pass_begin(struct kt_turn *turn, uint64_t stream)
{
    /* Each side announces itself before it looks for the other. A fence would cost more than all
     * the counting, and without one only two launches within nanoseconds can miss each other. */
    atomic_store_explicit(&seats[thread_number() % SEATS].stream, stream, memory_order_relaxed);
    if (turn->holder == stream)
        wait_to_pass(turn, stream);
}

void kt_turn_pass_end(void)
{
    atomic_store_explicit(&seats[own_number % SEATS].stream, 0, memory_order_release);
}

bool kt_turn_take(struct kt_turn *turn, uint64_t stream)
{
    uint64_t deadline_ns = 0;

    for (uint64_t holder = 0; !atomic_compare_exchange_strong(&turn->holder, &holder, stream);
         holder = 0) {
        /* A holder that has kept others waiting once is stuck in its launch. */
        if (turn->disturbed)
            return false;
        if (!wait_a_moment(&deadline_ns)) {
            turn->disturbed = true;
            return false;
        }
    }
    for (uint64_t number = 1; number <= threads_seen && number <= SEATS; number++)
        while (seats[number % SEATS].stream == stream && !turn->disturbed)
            if (!wait_a_moment(&deadline_ns))
                turn->disturbed = true;
    return true;
}

bool kt_turn_release(struct kt_turn *turn)
{
    bool alone = !atomic_exchange(&turn->disturbed, false);
    turn->holder = 0;
    return alone;
}

void kt_turns_forget(void)
{
    for (uint64_t number = 1; number <= threads_seen && number <= SEATS; number++)
        seats[number % SEATS].stream = 0;
}
