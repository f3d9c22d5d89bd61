#include "backend/cuda/failure/events.h"

#include "backend/cuda/streams/idle.h"

#include <string.h>

/* An event may push another out of its slot, which then narrows nothing. */
enum { SLOT_BITS = 10 };

/* Guards the slots and each trail's join. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot {
    CUevent event;
    struct kt_stream_point point;
} slots[1 << SLOT_BITS];

static struct slot *slot_of(CUevent event)
{
    return &slots[(uintptr_t)event * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

static void keep(CUevent event, struct kt_stream_point point)
{
    pthread_mutex_lock(&lock);
    if (point.trail || slot_of(event)->event == event)
        *slot_of(event) = (struct slot){event, point};
    pthread_mutex_unlock(&lock);
}

/* In a capture, records and waits only join nodes. */
static struct kt_trail *trail_of(CUstream handle)
{
    KT_KEEP_ERRNO;
    const struct kt_stream *stream = kt_open_captures ? NULL : kt_stream_find(handle);
    return stream ? stream->trail : NULL;
}

void kt_event_recorded(CUevent event, CUstream stream, uint64_t called_ns)
{
    keep(event, (struct kt_stream_point){trail_of(stream), called_ns});
}

void kt_event_destroying(CUevent event)
{
    keep(event, (struct kt_stream_point){0});
}

struct kt_stream_point kt_event_point(CUevent event)
{
    pthread_mutex_lock(&lock);
    struct slot slot = *slot_of(event);
    pthread_mutex_unlock(&lock);
    return slot.event == event ? slot.point : (struct kt_stream_point){0};
}

void kt_point_reached(struct kt_stream_point point)
{
    if (point.trail && point.queued_ns > point.trail->finished_ns)
        kt_trail_finish(point.trail, point.queued_ns, kt_now_ns());
}

/* Returns whether it advanced. */
static bool settle(struct kt_trail *trail)
{
    if (!trail->join.into || trail->join.into->finished_ns < trail->join.at_ns)
        return false;
    kt_trail_finish(trail, trail->join.covers_ns, 0);
    trail->join.into = NULL;
    return true;
}

void kt_point_awaited(struct kt_stream_point point, CUstream stream)
{
    struct kt_trail *into = point.trail ? trail_of(stream) : NULL;
    if (!into)
        return;

    pthread_mutex_lock(&lock);
    settle(point.trail);
    point.trail->join.into = into;
    point.trail->join.at_ns = kt_now_ns();
    point.trail->join.covers_ns = point.queued_ns;
    pthread_mutex_unlock(&lock);
}

void kt_events_settle(struct kt_trail *list)
{
    /* The holder may be a thread that a signal has stopped. */
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    for (bool advanced = true; advanced;) {
        advanced = false;
        for (struct kt_trail *trail = list; trail; trail = trail->next)
            advanced |= settle(trail);
    }
    pthread_mutex_unlock(&lock);
}

void kt_events_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    memset(slots, 0, sizeof slots);
}
