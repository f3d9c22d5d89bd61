#include "core/live/timeline.h"

#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <stdlib.h>

enum { MAX_LANES = 256, RECENT_RUNS = 32 };
/* Start times are good to about a microsecond, so less than this shows nothing. */
#define LEAST_OVERLAP_NS (3 * KT_MICROSECOND)

struct run {
    struct kt_kernel *kernel;
    uint32_t lane;
    uint64_t start_ns, end_ns;
};

static struct device {
    uint64_t lanes[MAX_LANES];
    uint32_t lane_count;
    struct run recent[RECENT_RUNS];
    uint32_t next_recent;
    bool overlapped;
} devices[KT_MAX_DEVICES];
static uint32_t devices_used;

static struct run *runs;
static size_t run_count;

static uint32_t lane_number(struct device *device, uint64_t lane)
{
    uint32_t number = 0;
    while (number < device->lane_count && device->lanes[number] != lane)
        number++;
    if (number == MAX_LANES)
        return MAX_LANES - 1;
    if (number == device->lane_count)
        device->lanes[device->lane_count++] = lane;
    return number;
}

static void look_for_overlap(struct device *device, const struct run *run)
{
    for (size_t i = 0; device->lane_count > 1 && i < RECENT_RUNS; i++) {
        const struct run *other = &device->recent[i];
        uint64_t start_ns = run->start_ns > other->start_ns ? run->start_ns : other->start_ns;
        uint64_t end_ns = run->end_ns < other->end_ns ? run->end_ns : other->end_ns;
        if (other->lane != run->lane && start_ns + LEAST_OVERLAP_NS < end_ns) {
            device->overlapped = true;
            kt_note("overlap", "Kernels on several streams or queues ran at once, so the totals "
                               "add up to more than the time that the GPU was busy.");
            return;
        }
    }
    device->recent[device->next_recent++ % RECENT_RUNS] = *run;
}

static void keep(const struct run *run, size_t limit)
{
    if (!runs)
        runs = malloc(limit * sizeof *runs);
    if (!runs)
        kt_note_no_memory();
    else if (run_count < limit)
        runs[run_count++] = *run;
    else
        kt_note_count("timeline-full", 1, "Readings left off the timeline, past KTRACE_TIMELINE");
}

void kt_timeline_add(struct kt_kernel *kernel, uint64_t lane, uint64_t start_ns, uint64_t ns)
{
    struct device *device = &devices[kernel->key.device];
    struct run run = {kernel, lane_number(device, lane), start_ns, start_ns + ns};

    if (kernel->key.device >= devices_used)
        devices_used = kernel->key.device + 1;
    if (!device->overlapped && kt_apis[kernel->key.api].on_gpu)
        look_for_overlap(device, &run);
    if (kt_settings()->timeline_events)
        keep(&run, kt_settings()->timeline_events);
}

bool kt_timeline_snapshot(struct kt_profile *profile)
{
    if (!run_count)
        return true;
    profile->events = malloc(run_count * sizeof *profile->events);
    if (!profile->events)
        return false;
    for (const struct run *run = runs; run < runs + run_count; run++)
        if (run->kernel->row < profile->kernel_count)
            profile->events[profile->event_count++] = (struct kt_event){
                run->kernel->row, run->lane, run->start_ns, run->end_ns - run->start_ns};
    return true;
}

void kt_timeline_reset(void)
{
    run_count = 0;
    for (uint32_t i = 0; i < devices_used; i++)
        devices[i] = (struct device){0};
}
