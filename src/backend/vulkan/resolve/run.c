#include "backend/vulkan/resolve/run.h"

#include "core/model/notes.h"

#include <math.h>

bool kt_vk_run_start_in(struct kt_vk_run *run, struct kt_vk_recording *recording, uint32_t timing)
{
    if (recording == run->recording)
        return true;
    if (recording->simultaneous || run->earlier) {
        kt_vk_note_simultaneous();
        return false;
    }
    recording->references++;
    run->earlier = recording;
    run->earlier_timing = timing;
    return true;
}

static bool read_earlier(struct kt_vk_run *run)
{
    uint32_t stamp = run->earlier->timings.items[run->earlier_timing].stamp;
    uint32_t place = stamp % KT_VK_BLOCK_STAMPS;
    uint64_t stamps[KT_VK_BLOCK_STAMPS];

    if (!kt_vk_block_read(run->earlier->ranges.items[stamp / KT_VK_BLOCK_STAMPS].block, place + 1,
                          stamps))
        return false;
    run->earlier_stamp = stamps[place];
    return true;
}

/* Starts with the last to be written. */
bool kt_vk_run_read(struct kt_vk_run *run)
{
    const struct kt_vk_recording *recording = run->recording;
    for (uint32_t i = recording->ranges.count; i--;) {
        const struct kt_vk_query_range *range = &recording->ranges.items[i];
        if (!kt_vk_block_read(run->readback ? run->readback->blocks.items[i] : range->block,
                              range->used, &run->stamps[(size_t)i * KT_VK_BLOCK_STAMPS]))
            return false;
    }
    return !run->earlier || read_earlier(run);
}

/* A timer that stepped backwards, as it may when the GPU changes its power state, reads as a time
 * far longer than the whole run. Then this returns false, and sets *ns to 0. */
static bool measure_ticks(const struct kt_vk_run *run, uint64_t from, uint64_t to, double *ns)
{
    const struct kt_vk_device *device = run->recording->device;
    uint64_t mask = device->families[run->recording->family].stamp_mask;

    *ns = (double)((to - from) & mask) * device->clock.period_ns;
    if (*ns <= 2 * (double)(run->seen_ns - run->submitted_ns + KT_MILLISECOND))
        return true;
    *ns = 0;
    return false;
}

static bool measure(const struct kt_vk_run *run, uint32_t from, uint32_t to, double *ns)
{
    return measure_ticks(run, run->stamps[from], run->stamps[to], ns);
}

static double measured_ns(const struct kt_vk_cost *cost)
{
    return cost->sample_count ? cost->ns : 0;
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
        last = kt_vk_timing_end(timing);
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
                                : "timestamps around each command",
                            clock->stamp.ns);
    measure(run, last, kt_vk_recording_last_stamp(recording), &gap_ns);
    return whole_ns + gap_ns;
}

static void lose(const struct kt_vk_timed_call *call)
{
    kt_record_lost(call->ticket);
    kt_note_count("vulkan-lost-readings", 1,
                  "Commands whose timestamps never came, as on a lost device, or ran backwards");
}

static void record(const struct kt_vk_run *run, const struct kt_vk_timed_call *call,
                   const struct kt_vk_timing *timing, double start_ns, double read_ns)
{
    const struct kt_vk_device *device = run->recording->device;
    struct kt_reading reading = {
        .duration_ns = fmax(read_ns - measured_ns(&device->clock.stamp), 0),
        .weight = timing->weight,
        .launch_ns = run->submit_ns + (run->is_first ? timing->record_ns : 0),
        .start_ns = (uint64_t)start_ns,
        .lane = run->lane,
        .lane_owner = (uintptr_t)device,
        .warm_up = call->warm_up,
        .may_compile = call->warm_up && device->is_cpu,
    };

    kt_record_reading(call->ticket, &reading);
    if (timing->sampler && !reading.warm_up)
        kt_sampler_observe(timing->sampler, reading.duration_ns);
    if (timing->overlap_cost > 0 && !reading.warm_up)
        kt_budget_charge(0, timing->overlap_cost * reading.duration_ns);
}

/* Its two timestamps also hold a copy of the first, and the reset of the second's block. */
static void record_suspended_pass(const struct kt_vk_run *run, const struct kt_vk_timed_call *call,
                                  const struct kt_vk_timing *end, double end_ns)
{
    const struct kt_vk_recording *first = call->starts_earlier ? run->earlier : run->recording;
    struct kt_vk_timing timing = first->timings.items[call->start];
    double ns;

    if (!measure_ticks(run, call->starts_earlier ? run->earlier_stamp : run->stamps[timing.stamp],
                       run->stamps[end->stamp], &ns)) {
        lose(call);
        return;
    }
    ns = fmax(ns - measured_ns(&first->device->clock.block), 0);
    timing.weight *= end->weight;
    record(run, call, &timing, fmax(end_ns - ns, 0), ns);
    if (end->sampler && !call->warm_up)
        kt_sampler_observe(end->sampler, ns);
}

/* The time between two timestamps that is not ktrace's own. Negative if the clock stepped back. */
static double gap_of(const struct kt_vk_run *run, uint32_t from, uint32_t to)
{
    const struct kt_vk_clock *clock = &run->recording->device->clock;
    uint32_t blocks = to / KT_VK_BLOCK_STAMPS - from / KT_VK_BLOCK_STAMPS;
    uint32_t stamps = blocks ? 1 : to - from;
    double ns;

    if (!measure(run, from, to, &ns))
        return -INFINITY;
    return fmax(ns - stamps * measured_ns(&clock->stamp) - blocks * measured_ns(&clock->block), 0);
}

/* What lies outside the timed commands, less what the others should take, is unexplained. */
static void record_whole(const struct kt_vk_run *run, double whole_ns)
{
    const struct kt_vk_recording *recording = run->recording;
    double outside_ns = 0;
    uint32_t last = 0;
    bool warm_up = false;

    for (uint32_t i = 0; i < recording->timings.count; i++) {
        outside_ns += gap_of(run, last, recording->timings.items[i].stamp);
        last = kt_vk_timing_end(&recording->timings.items[i]);
        warm_up |= run->calls[i].warm_up;
    }
    outside_ns += gap_of(run, last, kt_vk_recording_last_stamp(recording));
    if (!warm_up)
        kt_sampler_observe(&recording->device->whole_sampler, whole_ns);
    if (outside_ns >= 0 && !run->has_unknown_times)
        kt_record_unexplained(run->epoch, outside_ns - (double)run->untimed_ns,
                              recording->whole_weight);
}

void kt_vk_run_record(const struct kt_vk_run *run)
{
    const struct kt_vk_recording *recording = run->recording;
    bool arrived = run->results == KT_VK_ARRIVED;
    double now_ns = 0, whole_ns = 0, gap_ns, ns;
    uint32_t last = 0;

    if (arrived) {
        whole_ns = learn_costs(run);
        now_ns =
            (double)kt_vk_clock_place(&recording->device->clock, run->stamps[0], run->submitted_ns,
                                      (uint64_t)fmax((double)run->seen_ns - whole_ns, 0));
        uint64_t tail_ns = recording->whole_weight > 0 ? 0 : run->untimed_tail_ns;
        if (recording->launches)
            kt_record_finished(run->serial, (uint64_t)(now_ns + whole_ns) + tail_ns);
    }
    for (uint32_t i = 0; i < recording->timings.count; i++) {
        const struct kt_vk_timing *timing = &recording->timings.items[i];
        const struct kt_vk_timed_call *call = &run->calls[i];
        measure(run, last, timing->stamp, &gap_ns);
        last = kt_vk_timing_end(timing);
        bool valid = measure(run, timing->stamp, last, &ns) && arrived;
        if (call->ticket.cell && !valid)
            lose(call);
        else if (call->ticket.cell && timing->kind == KT_VK_TIMES_END)
            record_suspended_pass(run, call, timing, now_ns + gap_ns);
        else if (call->ticket.cell)
            record(run, call, timing, now_ns + gap_ns, ns);
        now_ns += gap_ns + ns;
    }
    if (arrived && recording->whole_weight > 0)
        record_whole(run, whole_ns);
}
