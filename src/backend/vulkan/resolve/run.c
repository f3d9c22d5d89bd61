#include "backend/vulkan/resolve/run.h"

#include "core/model/notes.h"

#include <math.h>

static double between_ns(const struct kt_vk_run *run, uint32_t from, uint32_t to)
{
    const struct kt_vk_device *device = run->recording->device;
    uint64_t mask = device->families[run->recording->family].stamp_mask;
    return (double)((run->stamps[to] - run->stamps[from]) & mask) * device->clock.period_ns;
}

/* A timer that stepped backwards, as it may when the GPU changes its power state, reads as a time
 * far longer than the whole run. Then this returns false, and sets *ns to 0. */
static bool measure(const struct kt_vk_run *run, uint32_t from, uint32_t to, double *ns)
{
    double most_ns = 2 * (double)(run->seen_ns - run->submitted_ns + KT_MILLISECOND);
    *ns = between_ns(run, from, to);
    if (*ns <= most_ns)
        return true;
    *ns = 0;
    return false;
}

/* Returns the time from the run's first timestamp to its last. */
static double learn_costs(const struct kt_vk_run *run)
{
    const struct kt_vk_recording *recording = run->recording;
    struct kt_vk_clock *clock = &recording->device->clock;
    double whole_ns = 0, gap_ns, ns;
    uint32_t last = 0;
    bool learned = false;

    for (uint32_t i = 0; i < recording->timings.count; i++) {
        const struct kt_vk_timing *timing = &recording->timings.items[i];
        measure(run, last, timing->stamp, &gap_ns);
        last = timing->stamp + 1;
        bool valid = measure(run, timing->stamp, last, &ns);
        whole_ns += gap_ns + ns;
        if (valid && timing->kind == KT_VK_TIMES_NOTHING) {
            kt_vk_cost_add(&clock->stamp, ns);
            learned = true;
        } else if (valid && timing->kind == KT_VK_TIMES_BLOCK) {
            kt_vk_cost_add(&clock->block, ns - clock->stamp.ns);
        }
    }
    if (learned)
        kt_device_set_timer(recording->device->index,
                            recording->device->keeps_overlap
                                ? "timestamps at the program's barriers"
                                : "timestamps around each dispatch",
                            clock->stamp.ns);
    return whole_ns;
}

static void lose(const struct kt_vk_timed_call *call)
{
    kt_record_lost(call->ticket);
    kt_note_count("vulkan-lost-readings", 1,
                  "Dispatches whose timestamps never came, as on a lost device, or ran backwards");
}

static void record(const struct kt_vk_run *run, uint32_t index, double start_ns, double read_ns)
{
    const struct kt_vk_timing *timing = &run->recording->timings.items[index];
    const struct kt_vk_cost *offset = &run->recording->device->clock.stamp;
    struct kt_reading reading = {
        .duration_ns = fmax(read_ns - (offset->sample_count ? offset->ns : 0), 0),
        .weight = timing->weight,
        .launch_ns = run->submit_ns + (run->is_first ? timing->record_ns : 0),
        .start_ns = (uint64_t)start_ns,
        .lane = run->lane,
        .lane_owner = (uintptr_t)run->recording->device,
        .warm_up = run->calls[index].warm_up,
        .may_compile = run->calls[index].warm_up && run->recording->device->is_cpu,
    };

    kt_record_reading(run->calls[index].ticket, &reading);
    if (timing->sampler && !reading.warm_up)
        kt_sampler_observe(timing->sampler, reading.duration_ns);
    if (timing->overlap_cost > 0 && !reading.warm_up)
        kt_budget_charge(0, timing->overlap_cost * reading.duration_ns);
}

void kt_vk_run_record(const struct kt_vk_run *run)
{
    const struct kt_vk_recording *recording = run->recording;
    double now_ns = 0, gap_ns, ns;
    uint32_t last = 0;

    if (run->results == KT_VK_ARRIVED) {
        double latest_ns = fmax((double)run->seen_ns - learn_costs(run), 0);
        now_ns = (double)kt_vk_clock_place(&recording->device->clock, run->stamps[0],
                                           run->submitted_ns, (uint64_t)latest_ns);
    }
    for (uint32_t i = 0; i < recording->timings.count; i++) {
        uint32_t stamp = recording->timings.items[i].stamp;
        measure(run, last, stamp, &gap_ns);
        last = stamp + 1;
        bool valid = measure(run, stamp, last, &ns) && run->results == KT_VK_ARRIVED;
        if (run->calls[i].ticket.cell && valid)
            record(run, i, now_ns + gap_ns, ns);
        else if (run->calls[i].ticket.cell)
            lose(&run->calls[i]);
        now_ns += gap_ns + ns;
    }
}
