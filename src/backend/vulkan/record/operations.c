#include "backend/vulkan/record/operations.h"

#include "backend/attribution/site.h"
#include "backend/vulkan/record/timestamps.h"
#include "core/live/kernels.h"

#include <math.h>

/* About how much of an operation could have run beside its neighbours. */
#define OVERLAP_NS 5000.0f

struct kt_vk_command *kt_vk_operation_add(struct kt_vk_buffer *buffer, enum kt_vk_command_kind kind,
                                          const void *details, size_t bytes)
{
    struct kt_vk_recording *recording = buffer->recording;
    uint32_t data = recording->data.count;

    if (!KT_VK_RESERVE(recording->commands, 1) ||
        !kt_vk_recording_store(recording, details, bytes)) {
        kt_vk_note_uncounted();
        return NULL;
    }
    struct kt_vk_command *command = &recording->commands.items[recording->commands.count++];
    *command = (struct kt_vk_command){
        .kind = kind, .site = kt_site_current(), .timing = KT_VK_UNTIMED, .data = data};
    recording->launches++;
    recording->notes |= buffer->cursor.obstacles;
    return command;
}

static bool must_isolate(const struct kt_vk_buffer *buffer)
{
    return !buffer->device->keeps_overlap &&
           (buffer->cursor.dispatch_running || buffer->cursor.other_work_running);
}

static KT_RARE uint32_t start_timing(struct kt_vk_buffer *buffer, enum kt_vk_timing_kind kind,
                                     double weight, float overlap_cost)
{
    struct kt_vk_cursor *cursor = &buffer->cursor;
    uint64_t began_ns = kt_now_ns();

    if (must_isolate(buffer))
        kt_vk_stamps_isolate(buffer);
    uint32_t timing = kt_vk_stamp_begin(buffer, kind, weight);
    if (timing != KT_VK_LOST)
        buffer->recording->timings.items[timing].overlap_cost = overlap_cost;
    cursor->in_timed_operation = timing != KT_VK_LOST && kind == KT_VK_TIMES_COMMAND;
    cursor->call_began_ns = kt_now_ns();
    kt_budget_charge((double)(cursor->call_began_ns - began_ns), 0);
    return timing;
}

void kt_vk_operation_begin(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                           struct kt_sampler *sampler, enum kt_vk_timing_kind kind)
{
    if (command && kt_vk_may_time(buffer)) {
        float duration_ns = sampler->duration_ns;
        float overlap_ns =
            must_isolate(buffer) && !buffer->device->is_cpu ? fminf(duration_ns, OVERLAP_NS) : 0;
        double weight = kt_budget_draw(sampler, kt_vk_stamps_next_cost_ns(buffer) + overlap_ns);
        if (weight > 0)
            command->timing =
                start_timing(buffer, kind, weight, overlap_ns > 0 ? overlap_ns / duration_ns : 0);
    }
    buffer->cursor.at_stamp = false;
    buffer->cursor.other_work_running = true;
}

void kt_vk_operation_end(struct kt_vk_buffer *buffer)
{
    if (!buffer || !buffer->cursor.in_timed_operation)
        return;

    KT_KEEP_ERRNO;
    struct kt_vk_cursor *cursor = &buffer->cursor;
    kt_vk_stamp_end(buffer);
    cursor->in_timed_operation = false;
    if (!buffer->device->keeps_overlap) {
        /* Or what follows could start early, and slow the operation down. */
        kt_vk_stamps_isolate(buffer);
        cursor->dispatch_running = cursor->other_work_running = false;
    }
}

void kt_vk_operation_run(struct kt_vk_buffer *buffer, struct kt_kernel *row, struct kt_dims dims,
                         uint64_t amount, struct kt_vk_pipeline *pipeline)
{
    /* An open group's timestamps are around this too. */
    bool is_grouped = buffer->members.count;

    kt_vk_stamps_before_work(buffer);
    struct kt_vk_command *command =
        kt_vk_operation_add(buffer, KT_VK_OPERATION, &amount, sizeof amount);
    if (command) {
        dims.flags |= is_grouped ? KT_SHAPE_GROUPED : 0;
        command->shape = kt_shape_get(row, &dims);
        command->is_grouped = is_grouped;
        kt_vk_recording_watch_first_run(buffer->recording, command, pipeline);
    }
    if (command && !is_grouped)
        kt_vk_operation_begin(buffer, command, kt_shape_sampler(command->shape),
                              KT_VK_TIMES_COMMAND);
    else
        buffer->cursor.at_stamp = false;
}
