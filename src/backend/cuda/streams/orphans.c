#include "backend/cuda/streams/orphans.h"

static struct kt_orphan_event *event_for(struct kt_orphans *orphans, uint64_t number)
{
    return &orphans->events[number % KT_ORPHAN_EVENTS];
}

void kt_orphans_add(struct kt_orphans *orphans, CUcontext context, CUstream stream)
{
    struct kt_context_guard guard;

    kt_orphans_have_finished(orphans, context, orphans->count);
    uint64_t number = ++orphans->count;
    struct kt_orphan_event *event = event_for(orphans, number);
    if (!stream || event->number > orphans->finished || !kt_context_guard_begin(&guard, context))
        return;
    /* An event with no timing holds up no other stream. */
    if ((event->handle || KT_CALL(cuEventCreate, &event->handle, CU_EVENT_DISABLE_TIMING)) &&
        KT_CALL(cuEventRecord, event->handle, stream))
        event->number = number;
    kt_context_guard_end(&guard);
}

bool kt_orphans_have_finished(struct kt_orphans *orphans, CUcontext context, uint64_t up_to)
{
    uint64_t finished = orphans->finished;
    struct kt_context_guard guard;

    if (finished >= up_to || !kt_context_guard_begin(&guard, context))
        return finished >= up_to;
    while (finished < up_to) {
        const struct kt_orphan_event *next = event_for(orphans, finished + 1);
        if (next->number != finished + 1 || !KT_CALL(cuEventQuery, next->handle))
            break;
        /* A wait for the context may have moved it further meanwhile. */
        if (atomic_compare_exchange_strong(&orphans->finished, &finished, finished + 1))
            finished++;
    }
    kt_context_guard_end(&guard);
    return finished >= up_to;
}
