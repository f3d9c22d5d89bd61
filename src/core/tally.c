#include "core/tally.h"

#include "core/bounds.h"

#include <pthread.h>
#include <stdlib.h>

enum { NO_SLOT, LAUNCHES, EXPECTED_NS, WAIT_NS, FIRST_FREE_SLOT };
enum {
    PAGE_SLOTS = 512,
    PAGES = (KT_MAX_SHAPES + KT_MAX_KERNELS + KT_MAX_CELLS + KT_MAX_SCOPES) / PAGE_SLOTS + 1,
};

/* A thread that ends leaves its tally, counts and all, to the next that starts. */
struct tally {
    struct tally *next;
    atomic_bool taken;
    _Atomic(_Atomic uint64_t *) pages[PAGES];
};

struct kt_counter kt_launch_counter = {LAUNCHES}, kt_expected_ns_counter = {EXPECTED_NS},
                  kt_wait_ns_counter = {WAIT_NS};

static _Atomic(struct tally *) tallies;
static KT_THREAD_LOCAL struct tally *own;
static pthread_key_t thread_end;
static bool has_thread_end;

static void leave_tally(void *tally)
{
    own = NULL;
    ((struct tally *)tally)->taken = false;
}

static void watch_thread_ends(void)
{
    has_thread_end = pthread_key_create(&thread_end, leave_tally) == 0;
}

static struct tally *take_tally(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct tally *tally = tallies;

    while (tally && atomic_exchange(&tally->taken, true))
        tally = tally->next;
    if (!tally) {
        tally = calloc(1, sizeof *tally);
        if (!tally)
            return NULL;
        tally->taken = true;
        tally->next = tallies;
        while (!atomic_compare_exchange_weak(&tallies, &tally->next, tally))
            ;
    }
    pthread_once(&once, watch_thread_ends);
    if (has_thread_end)
        pthread_setspecific(thread_end, tally);
    return tally;
}

static __attribute__((noinline)) _Atomic uint64_t *make_page(uint32_t slot)
{
    if (!own)
        own = take_tally();
    if (!own)
        return NULL;
    if (!own->pages[slot / PAGE_SLOTS])
        own->pages[slot / PAGE_SLOTS] = calloc(PAGE_SLOTS, sizeof(uint64_t));
    return own->pages[slot / PAGE_SLOTS];
}

uint64_t kt_counter_add(struct kt_counter *counter, uint64_t amount)
{
    uint32_t slot = counter->slot;
    _Atomic uint64_t *page = own ? own->pages[slot / PAGE_SLOTS] : NULL;
    if (!page)
        page = make_page(slot);
    if (!page || slot == NO_SLOT)
        return atomic_fetch_add(&counter->spilled, amount) + amount;

    /* Only this thread writes the slot, so a plain store will do. */
    uint64_t sum = page[slot % PAGE_SLOTS] + amount;
    atomic_store_explicit(&page[slot % PAGE_SLOTS], sum, memory_order_relaxed);
    return sum;
}

void kt_counter_init(struct kt_counter *counter)
{
    static uint32_t next_slot = FIRST_FREE_SLOT;
    if (next_slot < PAGES * PAGE_SLOTS)
        counter->slot = next_slot++;
}

uint64_t kt_counter_read(struct kt_counter *counter)
{
    uint64_t sum = counter->spilled;
    for (struct tally *tally = tallies; tally; tally = tally->next) {
        _Atomic uint64_t *page = tally->pages[counter->slot / PAGE_SLOTS];
        if (page)
            sum += page[counter->slot % PAGE_SLOTS];
    }
    return sum - counter->baseline;
}

void kt_counter_reset(struct kt_counter *counter)
{
    counter->baseline += kt_counter_read(counter);
}
