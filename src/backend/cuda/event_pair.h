/* A span is a pair of events around a launch, from the context's pool to its reading.
 * Any thread, during a visit to the context unless it says otherwise. */
#pragma once

#include "backend/cuda/context.h"
#include "core/live/record.h"

struct kt_twin;

struct kt_span {
    struct kt_span *older, *newer;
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
struct kt_span *kt_span_take(const struct kt_target *target, bool *backlog);

/* Each takes the span back: to await its reading, or with none to come. */
void kt_span_queue(const struct kt_target *target, struct kt_span *span);
void kt_span_return(struct kt_cuda_context *context, struct kt_span *span);

/* With the context's lock held: when an event that has fired did so, on the host's clock. */
uint64_t kt_event_host_ns(struct kt_cuda_context *context, CUevent event);

/* With the context's lock held, and no visit. Reads what has finished, and never waits. */
void kt_spans_read(struct kt_cuda_context *context);

/* With the lock held, once the context and its events are gone. */
void kt_spans_abandon(struct kt_cuda_context *context);

/* Notes that launches and graphs both raise. */
void kt_note_driver_error(uint64_t readings);
void kt_note_dependent_launch(void);
