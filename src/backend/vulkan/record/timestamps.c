#include "backend/vulkan/record/timestamps.h"

#include "base/hash.h"

enum {
    /* Under a tight budget most buffers have one timing, so each first resets few queries. */
    FEW_STAMPS = 8,
    EMPTY_PAIRS = 3,
    CALIBRATION_STAMPS = EMPTY_PAIRS + 2,
    CALIBRATED_RANGES = 5,
    ENOUGH_SAMPLES = EMPTY_PAIRS * CALIBRATED_RANGES,
    BLOCKS_PER_CALIBRATION = 32,
};

/* A timing's cost on the host, for choosing what to time. The budget pays the measured cost. */
#define HOST_COST_GUESS_NS 1000
/* Timing buffers whole gets about this part of what timing their commands does. */
#define WHOLE_SHARE 0.1

struct kt_sampler *kt_vk_shared_sampler(uint64_t key)
{
    static struct kt_sampler samplers[4096];
    return &samplers[kt_hash(&key, sizeof key, 0) % KT_LENGTH(samplers)];
}

static struct kt_vk_query_range *last_range(const struct kt_vk_recording *recording)
{
    return recording->ranges.count ? &recording->ranges.items[recording->ranges.count - 1] : NULL;
}

void kt_vk_stamp_write(struct kt_vk_buffer *buffer)
{
    struct kt_vk_query_range *range = last_range(buffer->recording);
    buffer->device->next.CmdWriteTimestamp(buffer->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                           range->block->pool, range->block->first + range->used++);
    /* After any pass, lavapipe puts a timestamp off until it next draws or meets a barrier. A
     * dispatch or a copy would run first, and seem to take no time. */
    if (buffer->device->is_cpu)
        kt_vk_stamps_isolate(buffer);
    buffer->cursor.at_stamp = true;
}

/* Adds a timing that starts at the last timestamp written, and returns its index. */
static uint32_t add_timing(struct kt_vk_recording *recording, enum kt_vk_timing_kind kind,
                           double weight)
{
    recording->timings.items[recording->timings.count] =
        (struct kt_vk_timing){kind, kt_vk_recording_last_stamp(recording), (float)weight};
    return recording->timings.count++;
}

static void reset_queries(const struct kt_vk_buffer *buffer, uint32_t from, uint32_t to)
{
    const struct kt_vk_block *block = last_range(buffer->recording)->block;
    buffer->device->next.CmdResetQueryPool(buffer->handle, block->pool, block->first + from,
                                           to - from);
}

static void copy_results(const struct kt_vk_buffer *buffer, const struct kt_vk_block *source,
                         const struct kt_vk_block *target, uint32_t from, uint32_t to)
{
    buffer->device->next.CmdCopyQueryPoolResults(
        buffer->handle, source->pool, source->first + from, to - from, target->buffer,
        (target->first + from) * sizeof(uint64_t), sizeof(uint64_t),
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

/* Opens the range with timestamps that measure ktrace's own commands, on the program's queue. */
static void calibrate(struct kt_vk_buffer *buffer, struct kt_vk_query_range *range)
{
    struct kt_vk_recording *recording = buffer->recording;
    /* A buffer that runs again would pay for measuring a block on every run. */
    bool measure_block = recording->one_time;

    reset_queries(buffer, 0, measure_block ? CALIBRATION_STAMPS : range->room);
    kt_vk_stamp_write(buffer);
    for (int i = 0; i < EMPTY_PAIRS; i++) {
        add_timing(recording, KT_VK_TIMES_NOTHING, 0);
        kt_vk_stamp_write(buffer);
    }
    if (measure_block) {
        add_timing(recording, KT_VK_TIMES_BLOCK, 0);
        reset_queries(buffer, CALIBRATION_STAMPS, range->room);
        copy_results(buffer, range->block, range->block, 0, 1);
        kt_vk_blocks_barrier(buffer->device, buffer->handle);
        kt_vk_stamp_write(buffer);
    }
}

static bool should_calibrate(const struct kt_vk_recording *recording)
{
    struct kt_vk_clock *clock = &recording->device->clock;
    if (clock->stamp.sample_count < ENOUGH_SAMPLES)
        return recording->ranges.count <= CALIBRATED_RANGES;
    return recording->one_time && ++clock->blocks_opened % BLOCKS_PER_CALIBRATION == 0;
}

static struct kt_vk_query_range *add_range(struct kt_vk_recording *recording)
{
    struct kt_vk_block *block =
        KT_VK_RESERVE(recording->ranges, 1) ? kt_vk_block_allocate(recording->device) : NULL;
    if (!block)
        return NULL;
    recording->ranges.items[recording->ranges.count] = (struct kt_vk_query_range){block};
    return &recording->ranges.items[recording->ranges.count++];
}

static bool open_range(struct kt_vk_buffer *buffer, bool may_calibrate)
{
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_query_range *range =
        KT_VK_RESERVE(recording->timings, CALIBRATION_STAMPS) ? add_range(recording) : NULL;
    if (!range)
        return false;

    bool few = recording->ranges.count == 1 && !kt_budget_times_all();
    range->room = few ? FEW_STAMPS : KT_VK_BLOCK_STAMPS;
    if (may_calibrate && should_calibrate(recording))
        calibrate(buffer, range);
    else
        reset_queries(buffer, 0, range->room);
    buffer->cursor.at_stamp = false;
    return true;
}

static bool can_share(const struct kt_vk_buffer *buffer)
{
    return buffer->cursor.at_stamp && !buffer->device->has_unknown_commands;
}

static uint32_t stamps_needed(const struct kt_vk_buffer *buffer)
{
    return can_share(buffer) ? 1 : 2;
}

static bool has_room(const struct kt_vk_buffer *buffer, uint32_t stamps)
{
    const struct kt_vk_query_range *range = last_range(buffer->recording);
    return range && range->used + stamps <= range->room;
}

uint32_t kt_vk_stamp_begin(struct kt_vk_buffer *buffer, enum kt_vk_timing_kind kind, double weight)
{
    /* A suspended pass always ends in a new block, so that all its readings hold the same costs. */
    bool ends = kind == KT_VK_TIMES_END;

    if (!KT_VK_RESERVE(buffer->recording->timings, 1) ||
        ((ends || !has_room(buffer, stamps_needed(buffer))) && !open_range(buffer, !ends)))
        return KT_VK_LOST;
    if (!can_share(buffer))
        kt_vk_stamp_write(buffer);
    return add_timing(buffer->recording, kind, weight);
}

void kt_vk_stamp_end(struct kt_vk_buffer *buffer)
{
    struct kt_vk_recording *recording = buffer->recording;
    uint64_t returned_ns = kt_now_ns();

    recording->timings.items[recording->timings.count - 1].record_ns =
        (float)(returned_ns - buffer->cursor.call_began_ns);
    kt_vk_stamp_write(buffer);
    kt_budget_charge((double)(kt_now_ns() - returned_ns), 0);
}

KT_RARE void kt_vk_stamps_isolate(struct kt_vk_buffer *buffer)
{
    buffer->device->next.CmdPipelineBarrier(buffer->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL,
                                            0, NULL);
}

void kt_vk_stamps_flush(struct kt_vk_buffer *buffer)
{
    struct kt_vk_recording *recording = buffer->recording;
    if (buffer->secondary || !recording->ranges.count)
        return;

    uint64_t began_ns = kt_now_ns();
    bool copied = false;
    for (uint32_t i = 0; i < recording->ranges.count; i++) {
        struct kt_vk_query_range *range = &recording->ranges.items[i];
        if (range->copied < range->used) {
            copy_results(buffer, range->block, range->block, range->copied, range->used);
            range->copied = range->used;
            copied = true;
        }
    }
    if (copied)
        kt_vk_blocks_barrier(buffer->device, buffer->handle);
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

KT_APART void kt_vk_stamps_first_work(struct kt_vk_buffer *buffer)
{
    KT_KEEP_ERRNO;
    buffer->recording->has_work = true;
    buffer->recording->may_be_whole = !buffer->secondary && !buffer->cursor.obstacles;
    if (buffer->secondary || !kt_vk_may_time(buffer))
        return;

    double weight = kt_budget_draw(&buffer->device->whole_sampler,
                                   kt_vk_stamps_next_cost_ns(buffer) / WHOLE_SHARE);
    if (weight == 0)
        return;
    uint64_t began_ns = kt_now_ns();
    if (open_range(buffer, true)) {
        kt_vk_stamp_write(buffer);
        buffer->recording->whole_weight = (float)weight;
    }
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

void kt_vk_stamps_give_up_whole(struct kt_vk_buffer *buffer)
{
    buffer->recording->has_work = true;
    buffer->recording->may_be_whole = false;
    buffer->recording->whole_weight = 0;
}

void kt_vk_stamps_finish(struct kt_vk_buffer *buffer)
{
    if (buffer->recording->whole_weight > 0 && !can_share(buffer)) {
        if (has_room(buffer, 1) || open_range(buffer, false))
            kt_vk_stamp_write(buffer);
        else
            kt_vk_stamps_give_up_whole(buffer);
    }
    kt_vk_stamps_flush(buffer);
}

/* Takes a block to receive the results of each of the secondary's blocks. All or none. */
static bool add_ranges_like(struct kt_vk_recording *recording,
                            const struct kt_vk_recording *secondary)
{
    uint32_t before = recording->ranges.count;

    for (uint32_t i = 0; i < secondary->ranges.count; i++) {
        struct kt_vk_query_range *range = add_range(recording);
        if (!range) {
            while (recording->ranges.count > before)
                kt_vk_block_free(recording->device,
                                 recording->ranges.items[--recording->ranges.count].block);
            return false;
        }
        range->room = range->used = range->copied = secondary->ranges.items[i].used;
    }
    return true;
}

uint32_t kt_vk_stamps_copy_secondary(struct kt_vk_buffer *buffer,
                                     const struct kt_vk_recording *secondary)
{
    struct kt_vk_recording *recording = buffer->recording;
    uint32_t first_range = recording->ranges.count, first_timing = recording->timings.count;
    uint32_t obstacles = buffer->cursor.obstacles;

    if (!secondary->ranges.count)
        return KT_VK_LOST;
    if (buffer->secondary || secondary->ends_suspended)
        obstacles |= 1 << KT_VK_UNREADABLE_SECONDARY;
    recording->notes |= obstacles;
    if (obstacles || !KT_VK_RESERVE(recording->timings, secondary->timings.count) ||
        !add_ranges_like(recording, secondary))
        return KT_VK_LOST;

    for (uint32_t i = 0; i < secondary->ranges.count; i++) {
        const struct kt_vk_query_range *range = &recording->ranges.items[first_range + i];
        copy_results(buffer, secondary->ranges.items[i].block, range->block, 0, range->used);
    }
    kt_vk_blocks_barrier(buffer->device, buffer->handle);
    for (uint32_t i = 0; i < secondary->timings.count; i++) {
        struct kt_vk_timing timing = secondary->timings.items[i];
        timing.stamp += first_range * KT_VK_BLOCK_STAMPS;
        recording->timings.items[recording->timings.count++] = timing;
    }
    return first_timing;
}

double kt_vk_stamps_next_cost_ns(const struct kt_vk_buffer *buffer)
{
    const struct kt_vk_clock *clock = &buffer->device->clock;
    uint32_t stamps = stamps_needed(buffer);
    return HOST_COST_GUESS_NS + (double)stamps * clock->stamp.ns +
           (has_room(buffer, stamps) ? 0 : clock->block.ns);
}

double kt_vk_stamps_gpu_cost_ns(const struct kt_vk_recording *recording)
{
    const struct kt_vk_clock *clock = &recording->device->clock;
    double ns = 0;
    for (uint32_t i = 0; i < recording->ranges.count; i++)
        ns += clock->block.ns + (double)recording->ranges.items[i].used * clock->stamp.ns;
    return ns;
}
