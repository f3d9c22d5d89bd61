#include "core/live/activity/journal.h"

#include "base/thread.h"
#include "core/sampling/budget.h"

#include <pthread.h>
#include <stdlib.h>

enum { READ_ABOVE = KT_JOURNAL_ENTRIES / 2, LEFT_UNREAD = KT_JOURNAL_ENTRIES / 4 };
enum { READ_EARLY_ABOVE = LEFT_UNREAD + KT_JOURNAL_CHECK_EVERY };
/* Reading that took longer was interrupted, and is not ktrace's cost. */
#define LONGEST_READ_NS (200 * KT_MICROSECOND)

static _Atomic(struct kt_journal *) journals;
static void (*reader)(struct kt_journal_run);
static _Alignas(64) pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Launching threads then keep off the lock, or they could take turns at it for ever. */
static atomic_bool lock_is_wanted;
static uint64_t entries_read;

void kt_journal_set_reader(void (*read)(struct kt_journal_run))
{
    reader = read;
}

static KT_RARE struct kt_journal *make_journal(void)
{
    static _Atomic uint32_t count;

    if (!kt_shard_make_page(0))
        return NULL;
    if (kt_own_shard->journal)
        return kt_own_shard->journal;

    struct kt_journal *journal = calloc(1, sizeof *journal);
    if (!journal)
        return NULL;
    journal->first_serial = ++count * UINT32_C(0x9e3779b9);
    journal->next = journals;
    while (!atomic_compare_exchange_weak(&journals, &journal->next, journal))
        ;
    return kt_own_shard->journal = journal;
}

/* False when it has nothing more to read. */
static bool find_oldest_entry(struct kt_journal *journal)
{
    if (journal->read == journal->readable)
        return false;
    journal->oldest_ns = journal->entries[journal->read % KT_JOURNAL_ENTRIES].at_ns;
    return true;
}

/* What their owners add after this waits for the next reading. */
static struct kt_journal *list_readable(void)
{
    struct kt_journal *list = NULL;

    for (struct kt_journal *journal = journals; journal; journal = journal->next) {
        journal->readable = journal->published;
        if (find_oldest_entry(journal)) {
            journal->next_readable = list;
            list = journal;
        }
    }
    return list;
}

/* The link to the journal with the oldest unread entry. The others' oldest is at *others_ns. */
static struct kt_journal **find_oldest(struct kt_journal **list, uint64_t *others_ns)
{
    struct kt_journal **oldest = list;

    *others_ns = UINT64_MAX;
    for (struct kt_journal **link = &(*list)->next_readable; *link;
         link = &(*link)->next_readable) {
        if ((*link)->oldest_ns < (*oldest)->oldest_ns) {
            *others_ns = (*oldest)->oldest_ns;
            oldest = link;
        } else if ((*link)->oldest_ns < *others_ns) {
            *others_ns = (*link)->oldest_ns;
        }
    }
    return oldest;
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Returns how many it read: at least one, and at most `most`. */
static uint32_t read_run(struct kt_journal *journal, uint64_t until_ns, uint32_t most)
{
    uint32_t first = journal->read, place = first % KT_JOURNAL_ENTRIES;
    const struct kt_entry *entries = &journal->entries[place];

    most = least(most, least(journal->readable - first, KT_JOURNAL_ENTRIES - place));
    uint32_t count = until_ns == UINT64_MAX ? most : 1;
    while (count < most && entries[count].at_ns <= until_ns)
        count++;
    reader(
        (struct kt_journal_run){entries, count, journal->first_serial + first, &journal->cursor});
    atomic_store_explicit(&journal->read, first + count, memory_order_release);
    entries_read += count;
    return count;
}

/* Until `own` has only its newest entries left, or with NULL until all are read. */
static void read_merged(const struct kt_journal *own, uint32_t limit)
{
    struct kt_journal *list = list_readable();

    while (list && limit && (!own || own->written - own->read > LEFT_UNREAD)) {
        uint64_t others_ns;
        struct kt_journal **link = find_oldest(&list, &others_ns), *oldest = *link;
        uint32_t most = own && oldest == own ? own->written - own->read - LEFT_UNREAD : limit;

        limit -= read_run(oldest, others_ns, least(most, limit));
        if (!find_oldest_entry(oldest))
            *link = oldest->next_readable;
    }
}

static void read_older(const struct kt_journal *journal, uint32_t if_unread)
{
    if (journal && journal->written - journal->read >= if_unread && !lock_is_wanted &&
        pthread_mutex_trylock(&lock) == 0) {
        uint64_t began_ns = kt_now_ns();
        read_merged(journal, 4 * KT_JOURNAL_ENTRIES);
        pthread_mutex_unlock(&lock);
        uint64_t took_ns = kt_now_ns() - began_ns;
        kt_budget_charge_fixed((double)(took_ns < LONGEST_READ_NS ? took_ns : LONGEST_READ_NS));
    }
}

void kt_journal_read_early(void)
{
    read_older(kt_journal_own(), READ_EARLY_ABOVE);
}

KT_APART bool kt_journal_make_room(void)
{
    struct kt_journal *journal = kt_journal_own() ? kt_journal_own() : make_journal();

    /* Threads that tried the lock at every launch would slow the one that holds it. */
    if (journal && journal->drops_to_next_check) {
        journal->drops_to_next_check--;
    } else if (journal) {
        read_older(journal, READ_ABOVE);
        if (journal->written - journal->read <= KT_JOURNAL_ENTRIES - KT_JOURNAL_CHECK_EVERY)
            return true;
        journal->drops_to_next_check = KT_JOURNAL_CHECK_EVERY;
    }
    kt_counter_add(&kt_dropped_entry_counter, 1);
    return false;
}

void kt_journal_write(const struct kt_entry *entry)
{
    struct kt_entry *room = kt_journal_append();
    if (room) {
        *room = *entry;
        kt_journal_publish(kt_journal_own());
    }
}

bool kt_journal_lock(void)
{
    lock_is_wanted = true;
    bool locked = kt_lock_within(&lock, KT_SECOND);
    lock_is_wanted = false;
    return locked;
}

void kt_journal_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void kt_journal_read_all(void)
{
    read_merged(NULL, UINT32_MAX);
}

void kt_journal_discard_all(void)
{
    for (struct kt_journal *journal = journals; journal; journal = journal->next) {
        journal->read = journal->published;
        journal->cursor = (struct kt_journal_cursor){0};
    }
    entries_read = 0;
    kt_counter_reset(&kt_dropped_entry_counter);
}

double kt_journal_share_dropped(void)
{
    double dropped = (double)kt_counter_read(&kt_dropped_entry_counter);
    return dropped > 0 ? dropped / (dropped + (double)entries_read) : 0;
}

void kt_journal_forget_lock(void)
{
    pthread_mutex_init(&lock, NULL);
    lock_is_wanted = false;
}
