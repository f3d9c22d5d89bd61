/* An orphan is the work of a stream that was destroyed before it had finished. The driver gives
 * that stream's resources to a later one, whose programmatic launches can then wait for the orphan.
 * It would inherit an event of ktrace's too, so only the program's events and waits are followed.
 */
#pragma once

#include "backend/cuda/failure/trail.h"

enum { KT_FOLLOWED_ORPHANS = 64 };

/* One context's. They are numbered from 1, and all zero is none. */
struct kt_orphans {
    _Atomic uint64_t count;
    _Atomic uint64_t finished; /* All up to this one are known to have. */
    struct kt_orphan {
        const struct kt_trail *trail;
        uint64_t number, queued_ns;
    } followed[KT_FOLLOWED_ORPHANS];
};

/* The next two need the context's idle lock. The orphan ends with the trail's last launch. With a
 * NULL trail it counts as running until the program waits for the whole context. */
void kt_orphans_add(struct kt_orphans *orphans, struct kt_trail *trail);
bool kt_orphans_have_finished(struct kt_orphans *orphans, uint64_t up_to);

/* After a wait for the whole context. Any thread. */
static inline void kt_orphans_finish_all(struct kt_orphans *orphans)
{
    orphans->finished = orphans->count;
}
