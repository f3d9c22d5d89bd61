#include "backend/cuda/streams/orphans.h"

static struct kt_orphan *slot_for(struct kt_orphans *orphans, uint64_t number)
{
    return &orphans->followed[number % KT_FOLLOWED_ORPHANS];
}

void kt_orphans_add(struct kt_orphans *orphans, struct kt_trail *trail)
{
    kt_orphans_have_finished(orphans, orphans->count);
    uint64_t number = ++orphans->count;
    struct kt_orphan *slot = slot_for(orphans, number);

    if (trail && slot->number <= orphans->finished)
        *slot = (struct kt_orphan){trail, number, kt_trail_last_queued_ns(trail)};
}

bool kt_orphans_have_finished(struct kt_orphans *orphans, uint64_t up_to)
{
    uint64_t finished = orphans->finished;

    while (finished < up_to) {
        const struct kt_orphan *next = slot_for(orphans, finished + 1);
        if (next->number != finished + 1 || next->trail->finished_ns < next->queued_ns)
            break;
        /* A wait for the context may have moved it further meanwhile. */
        if (atomic_compare_exchange_strong(&orphans->finished, &finished, finished + 1))
            finished++;
    }
    return finished >= up_to;
}
