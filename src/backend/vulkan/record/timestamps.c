#include "backend/vulkan/record/timestamps.h"

#include "core/sampling/budget.h"

enum {
    /* A buffer under a tight budget mostly has one timing, so it starts by resetting few queries.
     */
    FEW_STAMPS = 8,
    EMPTY_PAIRS = 3,
    PROBE_STAMPS = EMPTY_PAIRS + 2,
    PROBED_SPANS = 5,
    ENOUGH_SAMPLES = EMPTY_PAIRS * PROBED_SPANS,
    BLOCKS_PER_PROBE = 32,
};

/* For choosing what to time. The budget is charged what was measured. */
#define HOST_COST_GUESS_NS 1000

static struct kt_vk_span *last_span(const struct kt_vk_recording *recording)
{
    return recording->spans.count ? &recording->spans.items[recording->spans.count - 1] : NULL;
}

void kt_vk_stamp_write(struct kt_vk_buffer *buffer)
{
    struct kt_vk_span *span = last_span(buffer->recording);
    buffer->device->next.CmdWriteTimestamp(buffer->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                           span->block->pool, span->block->first + span->used++);
    buffer->cursor.at_stamp = true;
}

/* It starts at the last timestamp. */
static uint32_t add_timing(struct kt_vk_recording *recording, enum kt_vk_timing_kind kind,
                           double weight)
{
    uint32_t stamp =
        (recording->spans.count - 1) * KT_VK_BLOCK_STAMPS + last_span(recording)->used - 1;
    recording->timings.items[recording->timings.count] =
        (struct kt_vk_timing){kind, stamp, (float)weight};
    return recording->timings.count++;
}

static void reset_queries(const struct kt_vk_buffer *buffer, uint32_t from, uint32_t to)
{
    const struct kt_vk_block *block = last_span(buffer->recording)->block;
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

/* Opens the span with timestamps that measure ktrace's own commands, on the program's own queue. */
static void probe(struct kt_vk_buffer *buffer, struct kt_vk_span *span)
{
    struct kt_vk_recording *recording = buffer->recording;
    /* A buffer that runs again would pay for the dearer measurement every time. */
    bool measure_block = recording->one_time;

    reset_queries(buffer, 0, measure_block ? PROBE_STAMPS : span->room);
    kt_vk_stamp_write(buffer);
    for (int i = 0; i < EMPTY_PAIRS; i++) {
        add_timing(recording, KT_VK_TIMES_NOTHING, 0);
        kt_vk_stamp_write(buffer);
    }
    if (measure_block) {
        add_timing(recording, KT_VK_TIMES_BLOCK, 0);
        reset_queries(buffer, PROBE_STAMPS, span->room);
        copy_results(buffer, span->block, span->block, 0, 1);
        kt_vk_blocks_publish(buffer->device, buffer->handle);
        kt_vk_stamp_write(buffer);
    }
}

static bool should_probe(const struct kt_vk_recording *recording)
{
    struct kt_vk_clock *clock = &recording->device->clock;
    if (clock->stamp.sample_count < ENOUGH_SAMPLES)
        return recording->spans.count <= PROBED_SPANS;
    return recording->one_time && ++clock->blocks_opened % BLOCKS_PER_PROBE == 0;
}

static struct kt_vk_span *add_span(struct kt_vk_recording *recording)
{
    struct kt_vk_block *block =
        KT_VK_RESERVE(recording->spans, 1) ? kt_vk_block_take(recording->device) : NULL;
    if (!block)
        return NULL;
    recording->spans.items[recording->spans.count] = (struct kt_vk_span){block};
    return &recording->spans.items[recording->spans.count++];
}

static bool open_span(struct kt_vk_buffer *buffer)
{
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_span *span = add_span(recording);
    if (!span)
        return false;

    bool few = recording->spans.count == 1 && !kt_budget_times_all();
    span->room = few ? FEW_STAMPS : KT_VK_BLOCK_STAMPS;
    if (should_probe(recording))
        probe(buffer, span);
    else
        reset_queries(buffer, 0, span->room);
    buffer->cursor.at_stamp = false;
    return true;
}

static uint32_t stamps_needed(const struct kt_vk_buffer *buffer)
{
    return buffer->cursor.at_stamp && !buffer->device->has_unknown_commands ? 1 : 2;
}

static bool has_room(const struct kt_vk_buffer *buffer, uint32_t stamps)
{
    const struct kt_vk_span *span = last_span(buffer->recording);
    return span && span->used + stamps <= span->room;
}

uint32_t kt_vk_stamp_begin(struct kt_vk_buffer *buffer, double weight)
{
    uint32_t stamps = stamps_needed(buffer);

    if (!KT_VK_RESERVE(buffer->recording->timings, PROBE_STAMPS))
        return KT_VK_LOST;
    if (!has_room(buffer, stamps)) {
        if (!open_span(buffer))
            return KT_VK_LOST;
        stamps = 2;
    }
    if (stamps == 2)
        kt_vk_stamp_write(buffer);
    return add_timing(buffer->recording, KT_VK_TIMES_STEP, weight);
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
    bool copied = false;

    for (uint32_t i = 0; !buffer->secondary && i < recording->spans.count; i++) {
        struct kt_vk_span *span = &recording->spans.items[i];
        if (span->copied < span->used) {
            copy_results(buffer, span->block, span->block, span->copied, span->used);
            span->copied = span->used;
            copied = true;
        }
    }
    if (copied)
        kt_vk_blocks_publish(buffer->device, buffer->handle);
}

/* Takes a block for each of the secondary's, for its slots alone. All or none. */
static bool add_spans_like(struct kt_vk_recording *recording,
                           const struct kt_vk_recording *secondary)
{
    uint32_t before = recording->spans.count;

    for (uint32_t i = 0; i < secondary->spans.count; i++) {
        struct kt_vk_span *span = add_span(recording);
        if (!span) {
            while (recording->spans.count > before)
                kt_vk_block_give(recording->device,
                                 recording->spans.items[--recording->spans.count].block);
            return false;
        }
        span->room = span->used = span->copied = secondary->spans.items[i].used;
    }
    return true;
}

uint32_t kt_vk_stamps_adopt(struct kt_vk_buffer *buffer, const struct kt_vk_recording *secondary)
{
    struct kt_vk_recording *recording = buffer->recording;
    uint32_t first_span = recording->spans.count, first_timing = recording->timings.count;
    uint32_t obstacles = buffer->cursor.obstacles;

    if (!secondary->spans.count)
        return KT_VK_LOST;
    if (buffer->secondary || secondary->ends_suspended)
        obstacles |= 1 << KT_VK_UNREADABLE_SECONDARY;
    recording->remarks |= obstacles;
    if (obstacles || !KT_VK_RESERVE(recording->timings, secondary->timings.count) ||
        !add_spans_like(recording, secondary))
        return KT_VK_LOST;

    for (uint32_t i = 0; i < secondary->spans.count; i++) {
        const struct kt_vk_span *span = &recording->spans.items[first_span + i];
        copy_results(buffer, secondary->spans.items[i].block, span->block, 0, span->used);
    }
    kt_vk_blocks_publish(buffer->device, buffer->handle);
    for (uint32_t i = 0; i < secondary->timings.count; i++) {
        struct kt_vk_timing timing = secondary->timings.items[i];
        timing.stamp += first_span * KT_VK_BLOCK_STAMPS;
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
    for (uint32_t i = 0; i < recording->spans.count; i++)
        ns += clock->block.ns + (double)recording->spans.items[i].used * clock->stamp.ns;
    return ns;
}
