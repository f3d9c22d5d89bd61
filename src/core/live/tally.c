#include "core/live/tally.h"

#include <pthread.h>
#include <stdlib.h>

enum { NO_SLOT, LAUNCHES, EXPECTED_NS, WAIT_NS, FIRST_FREE_SLOT };

struct kt_counter kt_launch_counter = {LAUNCHES}, kt_expected_ns_counter = {EXPECTED_NS},
                  kt_wait_ns_counter = {WAIT_NS};

static _Atomic(struct kt_tally *) tallies;
KT_THREAD_LOCAL struct kt_tally *kt_own_tally;
static pthread_key_t thread_end;
static bool has_thread_end;

static void leave_tally(void *tally)
{
    kt_own_tally = NULL;
    ((struct kt_tally *)tally)->taken = false;
}

static void watch_thread_ends(void)
{
    has_thread_end = pthread_key_create(&thread_end, leave_tally) == 0;
}

static struct kt_tally *take_tally(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct kt_tally *tally = tallies;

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

_Atomic uint64_t *kt_tally_make_page(uint32_t page)
{
    if (!kt_own_tally)
        kt_own_tally = take_tally();
    if (!kt_own_tally)
        return NULL;
    if (!kt_own_tally->pages[page])
        kt_own_tally->pages[page] = calloc(KT_PAGE_SLOTS, sizeof(uint64_t));
    return kt_own_tally->pages[page];
}

void kt_counter_init(struct kt_counter *counter)
{
    static uint32_t next_slot = FIRST_FREE_SLOT;
    if (next_slot < KT_TALLY_PAGES * KT_PAGE_SLOTS)
        counter->slot = next_slot++;
}

uint64_t kt_counter_read(struct kt_counter *counter)
{
    uint64_t sum = counter->spilled;
    for (struct kt_tally *tally = tallies; tally; tally = tally->next) {
        _Atomic uint64_t *page = tally->pages[counter->slot / KT_PAGE_SLOTS];
        if (page)
            sum += page[counter->slot % KT_PAGE_SLOTS];
    }
    return sum - counter->baseline;
}

void kt_counter_reset(struct kt_counter *counter)
{
    counter->baseline += kt_counter_read(counter);
}
