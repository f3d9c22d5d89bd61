/* The two events around a timed launch, from the context's pool to their reading.
 * Any thread, under a guard for the context unless it says otherwise. */
#pragma once

#include "backend/cuda/context.h"
#include "backend/cuda/graph/twin.h"
#include "core/live/record.h"

struct kt_event_pair {
    struct kt_event_pair *older, *newer;
    CUevent start, end;
    enum kt_timer timer;
    uint64_t queued_ns; /* The start event cannot have fired much before this. */
    float expected_ns;
    struct kt_ticket ticket;
    struct kt_reading reading;
    struct kt_twin *twin; /* When set, the readings are this twin's, and the ticket is unused. */
};

/* Reads a few that have finished on the way. NULL when there is none: a note then says why.
 * *backlog, if asked for, tells whether the stream has work to last through a launch call. */
struct kt_event_pair *kt_event_pair_take(const struct kt_target *target, bool *backlog);

/* Each takes the pair back: to await its reading, or with none to come. */
void kt_event_pair_queue(const struct kt_target *target, struct kt_event_pair *pair);
void kt_event_pair_return(struct kt_cuda_context *context, struct kt_event_pair *pair);

/* With the context's lock held, and no guard. Reads what has finished, and never waits. */
void kt_event_pairs_read(struct kt_cuda_context *context);

/* With the lock held, once the context and its events are gone. */
void kt_event_pairs_abandon(struct kt_cuda_context *context);
