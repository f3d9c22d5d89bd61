/* What the program's own events tell of how far its streams have got. Any thread. These keep errno.
 */
#pragma once

#include "backend/cuda/failure/trail.h"

/* A point in a stream: after whatever had been queued by then. */
struct kt_stream_point {
    struct kt_trail *trail; /* NULL when it is unknown. */
    uint64_t queued_ns;
};

/* After the driver's call, which began at `called_ns`. */
void kt_event_recorded(CUevent event, CUstream stream, uint64_t called_ns);
void kt_event_destroying(CUevent event);

/* Ask before the driver's call, since another thread may record the event again meanwhile. */
struct kt_stream_point kt_event_point(CUevent event);

/* After that call has found the event complete, or has made the stream wait for it. */
void kt_point_reached(struct kt_stream_point point);
void kt_point_awaited(struct kt_stream_point point, CUstream stream);

/* Advances each of the list's trails that another has waited for. */
void kt_events_settle(struct kt_trail *list);

/* For a forked child. */
void kt_events_forget(void);
