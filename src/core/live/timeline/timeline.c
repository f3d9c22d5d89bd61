#include "core/live/timeline/timeline.h"

#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <stdlib.h>

/* Readings come in the order of their launches, so two that ran at once can be a backlog apart. */
enum { RECENT_RUNS = 256 };
/* Start times are good to about a microsecond, so less than this shows nothing. */
#define LEAST_OVERLAP_NS (3 * KT_MICROSECOND)

struct run {
    struct kt_lane_key lane;
    struct kt_span span;
};

static struct device {
    struct run recent[RECENT_RUNS];
    uint64_t latest_end_ns;
    uint32_t next_recent;
    bool overlapped;
} devices[KT_MAX_DEVICES];
static uint32_t devices_used;

/* Only a reset changes an event once it is kept, so a snapshot reads them with no lock. */
static struct event {
    struct kt_kernel *kernel;
    uint32_t lane;
    uint64_t start_ns, duration_ns;
} * events;
static size_t event_count;

static void look_for_overlap(struct device *device, const struct run *run)
{
    const struct kt_span *span = &run->span;

    for (size_t i = 0; i < RECENT_RUNS; i++) {
        const struct kt_span *other = &device->recent[i].span;
        uint64_t start_ns = span->start_ns > other->start_ns ? span->start_ns : other->start_ns;
        uint64_t end_ns = span->end_ns < other->end_ns ? span->end_ns : other->end_ns;
        if (start_ns + LEAST_OVERLAP_NS >= end_ns ||
            kt_same_lane(device->recent[i].lane, run->lane))
            continue;
        if (!device->overlapped)
            kt_note("overlap", "Kernels on several streams or queues ran at once, so the totals "
                               "add up to more than the time that the GPU was busy.");
        device->overlapped = true;
        kt_crowding_add(span, other, end_ns - start_ns);
    }
}

static void compare_with_recent(struct device *device, const struct run *run)
{
    const struct kt_span *span = &run->span;

    if (span->start_ns + LEAST_OVERLAP_NS < device->latest_end_ns)
        look_for_overlap(device, run);
    if (span->end_ns > device->latest_end_ns)
        device->latest_end_ns = span->end_ns;
    device->recent[device->next_recent++ % RECENT_RUNS] = *run;
}

static void keep(struct kt_kernel *kernel, const struct run *run, size_t limit)
{
    const struct kt_span *span = &run->span;

    if (!events)
        events = malloc(limit * sizeof *events);
    if (!events)
        kt_note_no_memory();
    else if (event_count < limit)
        events[event_count++] = (struct event){
            kernel, kt_lane_number(kernel->key.device, run->lane, span->start_ns, span->end_ns),
            span->start_ns, span->end_ns - span->start_ns};
    else
        kt_note_count("timeline-full", 1, "Readings left off the timeline, past KTRACE_TIMELINE");
}

void kt_timeline_add(struct kt_kernel *kernel, struct kt_lane_key lane, struct kt_span span)
{
    uint32_t device = kernel->key.device;
    struct run run = {lane, span};

    if (device >= devices_used)
        devices_used = device + 1;
    if (kt_apis[kernel->key.api].on_gpu)
        compare_with_recent(&devices[device], &run);
    if (kt_settings()->timeline_events)
        keep(kernel, &run, kt_settings()->timeline_events);
}

size_t kt_timeline_length(void)
{
    return event_count;
}

bool kt_timeline_snapshot(struct kt_profile *profile, size_t length)
{
    if (!length)
        return true;
    profile->events = malloc(length * sizeof *profile->events);
    if (!profile->events)
        return false;
    for (const struct event *event = events; event < events + length; event++)
        if (event->kernel->row < profile->kernel_count)
            profile->events[profile->event_count++] = (struct kt_event){
                event->kernel->row, event->lane, event->start_ns, event->duration_ns};
    return true;
}

void kt_timeline_reset(void)
{
    event_count = 0;
    for (uint32_t i = 0; i < devices_used; i++) {
        devices[i] = (struct device){0};
        kt_lanes_reset(i);
    }
}
