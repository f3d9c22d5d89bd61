#include "backend/vulkan/record/replay.h"

#include "backend/vulkan/naming/passes.h"
#include "backend/vulkan/objects/pipelines.h"

#include <string.h>

static void read_data(const struct kt_vk_replay *replay, const struct kt_vk_command *command,
                      void *data, size_t bytes)
{
    memcpy(data, replay->recording->data.items + command->data, bytes);
}

static struct kt_ticket count(const struct kt_vk_replay *replay,
                              const struct kt_vk_command *command, struct kt_shape *shape)
{
    struct kt_site site = command->site;
    if (replay->labels)
        site.scope = kt_vk_labels_scope(replay->labels, site.scope, command->inner_labels);
    struct kt_ticket ticket = kt_record_calls(kt_cell_get(shape, site), 1);

    ticket.origin = replay->origin;
    if (ticket.origin)
        atomic_store_explicit(&shape->last_origin, ticket.origin, memory_order_release);
    if (site.level) {
        struct kt_work work;
        read_data(replay, command, &work, sizeof work);
        kt_record_work(ticket, &work);
    }
    return ticket;
}

static void await_reading(const struct kt_vk_replay *replay, uint32_t timing,
                          struct kt_vk_timed_call call)
{
    struct kt_vk_run *run = replay->run;

    if (run && timing < KT_VK_LOST) {
        run->calls[timing] = call;
        run->untimed_tail_ns = 0;
        return;
    }
    if (timing != KT_VK_UNTIMED)
        kt_record_lost(call.ticket);
    if (run) {
        run->untimed_ns += call.ticket.expected_ns;
        run->untimed_tail_ns += call.ticket.expected_ns;
        run->has_unknown_times |= !call.ticket.expected_ns || call.warm_up;
    }
}

static void end_suspended_pass(const struct kt_vk_replay *replay, uint32_t timing)
{
    struct kt_vk_suspended_pass *pass = replay->suspended;

    if (pass->timing == KT_VK_UNTIMED || timing == KT_VK_UNTIMED)
        timing = KT_VK_UNTIMED;
    else if (pass->timing == KT_VK_LOST || !replay->run ||
             !kt_vk_run_start_in(replay->run, pass->recording, pass->timing))
        timing = KT_VK_LOST;
    pass->call.start = pass->timing;
    pass->call.starts_earlier = pass->recording != replay->recording;
    await_reading(replay, timing, pass->call);
    pass->call.ticket.cell = NULL;
}

static KT_APART void count_pass(const struct kt_vk_replay *replay,
                                const struct kt_vk_command *command, bool warm_up)
{
    struct kt_vk_suspended_pass *suspended = replay->suspended;
    struct kt_vk_pass_part part;
    read_data(replay, command, &part, sizeof part);

    if (part.resumes) {
        if (!suspended->call.ticket.cell)
            return;
        kt_record_amount(suspended->call.ticket, part.draws);
        suspended->call.warm_up |= warm_up;
        if (!part.suspends)
            end_suspended_pass(replay, command->timing);
        return;
    }

    struct kt_kernel *row = kt_pass_kernel(replay->recording->device->index,
                                           kt_vk_labels_for_pass(replay->labels), part.description);
    struct kt_dims dims = {{part.size[0], part.size[1], part.size[2]}};
    struct kt_vk_timed_call call = {count(replay, command, kt_shape_get(row, &dims)), warm_up};
    kt_record_amount(call.ticket, part.draws);
    if (part.suspends)
        *suspended = (struct kt_vk_suspended_pass){call, replay->recording, command->timing};
    else
        await_reading(replay, command->timing, call);
}

static void count_command(const struct kt_vk_replay *replay, const struct kt_vk_command *command,
                          bool warm_up)
{
    struct kt_ticket ticket = count(replay, command, command->shape);

    if (command->kind == KT_VK_OPERATION) {
        uint64_t bytes;
        read_data(replay, command, &bytes, sizeof bytes);
        kt_record_amount(ticket, bytes);
    }
    if (!command->is_grouped)
        await_reading(replay, command->timing, (struct kt_vk_timed_call){ticket, warm_up});
}

KT_HOT void kt_vk_replay(const struct kt_vk_replay *replay)
{
    const struct kt_vk_recording *recording = replay->recording;
    bool warm_up = false; /* A group's member passes it on to the group. */

    for (uint32_t i = 0; i < recording->commands.count; i++) {
        const struct kt_vk_command *command = &recording->commands.items[i];
        if (command->kind == KT_VK_LABEL_BEGIN) {
            kt_vk_labels_push(replay->labels, KT_VK_BUFFER_LABEL,
                              recording->data.items + command->data);
        } else if (command->kind == KT_VK_LABEL_END) {
            kt_vk_labels_pop(replay->labels, KT_VK_BUFFER_LABEL);
        } else {
            warm_up |= command->cold_pipeline && !command->cold_pipeline->has_run &&
                       !atomic_exchange(&command->cold_pipeline->has_run, true);
            if (replay->counting && command->kind == KT_VK_PASS)
                count_pass(replay, command, warm_up);
            else if (replay->counting)
                count_command(replay, command, warm_up);
            warm_up &= command->is_grouped;
        }
    }
}
