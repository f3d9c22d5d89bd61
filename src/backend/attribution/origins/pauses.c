/* Finds the places of waits, of slow calls to the driver, and of the host's long pauses.
 *
 * A pause is known only once it is over, when its thread has moved on. So while Python threads
 * launch, a thread of ktrace's looks now and then at the line of each that is quiet. In other
 * programs, the place is the scope in which the pause spent longest. */
#include "backend/attribution/origins/origin.h"
#include "base/thread.h"
#include "core/live/activity/entry.h"
#include "core/live/host.h"

#include <stdlib.h>

enum { MEMO_BITS = 9, WATCHED_THREADS = 16 };
/* Looking for places may take one part in so many of the run, after a burst of this length. */
enum { RUN_TIME_PER_LOOK = 1000 };
#define BURST_NS (50 * KT_MILLISECOND)
/* The first look at a native stack loads the unwinder. */
#define LONGEST_LOOK_NS (20 * KT_MICROSECOND)
#define WATCH_EVERY_NS (8 * KT_MILLISECOND)
/* The watcher ends after this long with no launch, so that it keeps no process alive. */
#define WATCH_FOR_NS (10 * KT_SECOND)

/* The last place found for a point in a loop: the top of its key, WAS_WATCHED, and the origin. */
static _Atomic uint64_t memos[1 << MEMO_BITS];
#define WAS_WATCHED (UINT64_C(1) << 32)

static _Atomic uint64_t next_look_ns;
static atomic_bool is_watching;

static struct watched {
    _Atomic(const _Atomic uint64_t *) active_ns; /* NULL while the slot is free. */
    _Atomic uintptr_t python;
    /* A line from the pause that began at `pause_ns`. Each look had the same chance to give it. */
    _Atomic uint32_t origin;
    _Atomic uint64_t pause_ns;
    uint64_t seen_ns, looks; /* The watcher's own. */
} watched[WATCHED_THREADS];

/* The thread's present pause, as its ranges divide it into stretches. */
static KT_THREAD_LOCAL struct stretches {
    uint64_t pause_ns, last_began_ns, longest_ns;
    uint32_t count, origin; /* The origin is the longest one's. */
} stretches;

struct memo {
    _Atomic uint64_t *slot;
    uint64_t tag, value; /* The value is 0 when the slot holds another key. */
};

static struct memo recall(uint64_t key)
{
    key *= UINT64_C(0x9e3779b97f4a7c15);
    struct memo memo = {&memos[key >> (64 - MEMO_BITS)], key << MEMO_BITS >> 33 << 33};
    uint64_t stored = *memo.slot;
    memo.value = stored >> 33 << 33 == memo.tag ? stored - memo.tag : 0;
    return memo;
}

static uint32_t remember(struct memo memo, uint64_t value)
{
    atomic_store_explicit(memo.slot, memo.tag | value, memory_order_relaxed);
    return (uint32_t)value;
}

static uint32_t look_or_recall(struct memo memo)
{
    uint64_t began_ns = kt_now_ns(), due_ns = next_look_ns;
    if (began_ns < due_ns && (memo.value || due_ns - began_ns > BURST_NS))
        return (uint32_t)memo.value;

    uint32_t origin = kt_origin_here();
    uint64_t took_ns = kt_now_ns() - began_ns;
    took_ns = took_ns < LONGEST_LOOK_NS ? took_ns : LONGEST_LOOK_NS;
    next_look_ns =
        (due_ns + BURST_NS > began_ns ? due_ns : began_ns - BURST_NS) + took_ns * RUN_TIME_PER_LOOK;
    kt_budget_charge_fixed((double)took_ns);
    return remember(memo, origin);
}

static uint32_t locate_call(uint64_t key)
{
    return look_or_recall(recall(key));
}

static void end_stretch(uint64_t key, uint64_t active_ns)
{
    uint64_t now_ns = kt_now_ns();

    if (stretches.pause_ns != active_ns)
        stretches = (struct stretches){active_ns, active_ns};
    uint64_t took_ns = now_ns - stretches.last_began_ns;
    stretches.last_began_ns = now_ns;
    stretches.count++;
    if (took_ns >= KT_LONG_PAUSE_NS && took_ns > stretches.longest_ns) {
        stretches.longest_ns = took_ns;
        stretches.origin = look_or_recall(recall(~key + stretches.count));
    }
}

/* Returns when the thread was last active. */
static uint64_t look_at(struct watched *thread, unsigned *seed)
{
    uint64_t active_ns = *thread->active_ns, now_ns = kt_now_ns();
    if (now_ns < active_ns + KT_LONG_PAUSE_NS)
        return active_ns;

    if (thread->seen_ns != active_ns)
        thread->looks = 0;
    thread->seen_ns = active_ns;
    /* Drawn first, so that a thread which is quiet for good is hardly ever read. */
    if ((uint64_t)rand_r(seed) % ++thread->looks != 0)
        return active_ns;
    uint32_t origin = kt_origin_of_thread((struct kt_origin_thread){thread->python});
    if (origin && *thread->active_ns == active_ns) {
        thread->origin = origin;
        thread->pause_ns = active_ns;
    }
    return active_ns;
}

static void watch(void)
{
    unsigned seed = 1;
    uint64_t latest_ns = kt_now_ns();

    while (kt_now_ns() < latest_ns + WATCH_FOR_NS) {
        /* At uneven times, so as not to fall in step with the program. */
        long nap_ns = (long)(WATCH_EVERY_NS / 2 + (uint64_t)rand_r(&seed) % WATCH_EVERY_NS);
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, nap_ns}, NULL);
        for (size_t i = 0; i < WATCHED_THREADS && watched[i].active_ns; i++) {
            uint64_t active_ns = look_at(&watched[i], &seed);
            latest_ns = active_ns > latest_ns ? active_ns : latest_ns;
        }
    }
    is_watching = false;
}

/* NULL for a thread that runs no Python, or comes after too many others. */
static struct watched *watch_this_thread(const _Atomic uint64_t *active_ns)
{
    static const struct kt_thread watcher = {"ktrace-pauses", watch};
    uintptr_t python = kt_origin_this_thread().python;

    for (struct watched *thread = watched; python && thread < watched + WATCHED_THREADS; thread++) {
        const _Atomic uint64_t *owner = thread->active_ns;
        if (!owner && atomic_compare_exchange_strong(&thread->active_ns, &owner, active_ns))
            owner = active_ns;
        if (owner != active_ns)
            continue;
        thread->python = python;
        if (!is_watching && !atomic_exchange(&is_watching, true))
            kt_thread_start(&watcher);
        return thread;
    }
    return NULL;
}

/* With no line or scope from within the pause, the launch that ends it is the nearest place. */
static uint32_t locate_pause(uint64_t key, const _Atomic uint64_t *active_ns)
{
    KT_KEEP_ERRNO;
    const struct watched *thread = watch_this_thread(active_ns);
    struct memo memo = recall(~key);

    if (!*active_ns)
        return 0;
    if (thread && thread->pause_ns == *active_ns)
        return remember(memo, WAS_WATCHED | thread->origin);
    if (memo.value & WAS_WATCHED)
        return (uint32_t)memo.value;
    if (stretches.pause_ns == *active_ns &&
        stretches.longest_ns > kt_now_ns() - stretches.last_began_ns)
        return stretches.origin;
    return look_or_recall(memo);
}

static void forget_watcher(void)
{
    is_watching = false;
    for (size_t i = 0; i < WATCHED_THREADS; i++)
        watched[i].active_ns = NULL;
}

__attribute__((constructor)) static void become_locator(void)
{
    static const struct kt_locator locator = {locate_call, locate_pause, end_stretch};

    kt_host_locate_with(&locator);
    pthread_atfork(NULL, NULL, forget_watcher);
}
