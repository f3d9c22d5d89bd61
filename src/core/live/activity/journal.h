/* What each thread did, in a ring of its own, so that a launch shares no cache line. A thread whose
 * ring is half full merges the older entries of all rings by time, and hands them to the reader.
 * By then most of their readings have come, so the reader knows how long their kernels took. */
#pragma once

#include "core/live/activity/entry.h"
#include "core/live/counter.h"

enum { KT_JOURNAL_ENTRIES = 2048, KT_JOURNAL_CHECK_EVERY = 128 };

/* What the reader keeps for a thread. */
struct kt_journal_cursor {
    uint64_t previous_launch; /* Its last shape, as a number; 1 after a wait. */
    uint64_t unlaunched_ns;   /* The GPU time of the calls that its next launch holds. */
    bool has_launched;        /* Since its last wait that blocked. */
};

/* It belongs to a shard of counters, and so has one owner at a time. */
struct kt_journal {
    struct kt_entry entries[KT_JOURNAL_ENTRIES];
    uint32_t written; /* The owner may still change the entries past `published`. */
    _Atomic uint32_t published;
    uint32_t first_serial;
    uint32_t drops_to_next_check;
    _Atomic uint64_t active_ns; /* When its thread last launched, or ended a wait. */

    /* The rest is the reader's, which must not share a cache line with what each launch writes. */
    char apart[64];
    _Atomic uint32_t read;
    uint32_t readable; /* What had been published when the present reading began. */
    uint64_t oldest_ns;
    struct kt_journal_cursor cursor;
    struct kt_journal *next, *next_readable;
};

/* Entries that follow each other in one journal. */
struct kt_journal_run {
    const struct kt_entry *entries;
    uint32_t count;
    uint32_t first_serial; /* A serial tells an entry from the others of its time. */
    struct kt_journal_cursor *cursor;
};

/* The reader is called with the journal's lock held. */
void kt_journal_set_reader(void (*read)(struct kt_journal_run run));

/* NULL before the thread's first entry. */
static inline struct kt_journal *kt_journal_own(void)
{
    return kt_own_shard->journal;
}

/* False when the entries up to the next check must be dropped. */
bool kt_journal_make_room(void);

/* For a thread that is about to wait, and so has time to spare: does now what making room would. */
void kt_journal_read_early(void);

static inline void kt_journal_publish(struct kt_journal *journal)
{
    atomic_store_explicit(&journal->published, journal->written, memory_order_release);
}

/* Any thread. The caller fills the entry, which stays unpublished until the next one or
 * kt_journal_publish(). NULL when there is no room, which a report then says. It never waits. */
static inline struct kt_entry *kt_journal_append(void)
{
    struct kt_journal *journal = kt_journal_own();

    if (!journal || journal->written % KT_JOURNAL_CHECK_EVERY == 0) {
        if (!kt_journal_make_room())
            return NULL;
        journal = kt_journal_own();
    }
    kt_journal_publish(journal);
    __builtin_prefetch(&journal->entries[(journal->written + 3) % KT_JOURNAL_ENTRIES], 1);
    return &journal->entries[journal->written++ % KT_JOURNAL_ENTRIES];
}

/* Appends and publishes. */
void kt_journal_write(const struct kt_entry *entry);

/* False after a bounded wait, since a signal may have stopped the holder. */
bool kt_journal_lock(void);
void kt_journal_unlock(void);

/* These need the lock. */
void kt_journal_read_all(void);
void kt_journal_discard_all(void);
/* The share of the entries since the last discard for which there was no room. */
double kt_journal_share_dropped(void);

/* For a forked child: frees the lock. */
void kt_journal_forget_lock(void);
