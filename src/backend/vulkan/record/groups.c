#include "backend/vulkan/record/groups.h"

#include "backend/vulkan/naming/rows.h"
#include "backend/vulkan/record/timestamps.h"

#include <string.h>

static struct kt_shape *member_shape(struct kt_kernel *kernel, struct kt_dims dims)
{
    dims.flags |= KT_SHAPE_GROUPED;
    return kt_shape_get(kernel, &dims);
}

static uint32_t start_timing(struct kt_vk_buffer *buffer, struct kt_sampler *sampler)
{
    double weight = kt_budget_draw(sampler, kt_vk_stamps_next_cost_ns(buffer));
    if (weight == 0)
        return KT_VK_UNTIMED;

    uint64_t began_ns = kt_now_ns();
    uint32_t timing = kt_vk_stamp_begin(buffer, KT_VK_TIMES_COMMAND, weight);
    if (timing != KT_VK_LOST)
        buffer->recording->timings.items[timing].sampler = sampler;
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
    return timing;
}

/* A group's grid is its members' workgroups in a row. Its site is what they all have in common. */
static void merge_member(struct kt_vk_group *group, const struct kt_dims *dims, struct kt_site site)
{
    double workgroups = group->dims.grid[0] + (double)dims->grid[0] * dims->grid[1] * dims->grid[2];
    group->dims.grid[0] = workgroups < UINT32_MAX ? (uint32_t)workgroups : UINT32_MAX;
    if ((group->dims.flags | dims->flags) & KT_SHAPE_INDIRECT)
        group->dims = (struct kt_dims){.flags = KT_SHAPE_INDIRECT};
    if (site.scope != group->site.scope)
        group->site.scope = 0;
    if (site.stack != group->site.stack)
        group->site.stack = 0;
    group->last_depth = group->depth;
    group->last_least_depth = group->least_depth;
}

KT_APART void kt_vk_group_add(struct kt_vk_buffer *buffer, struct kt_kernel *kernel,
                              const struct kt_dims *dims, bool may_time)
{
    struct kt_vk_group *group = &buffer->cursor.group;
    uint32_t index = buffer->recording->commands.count - 1;
    struct kt_vk_command *command = &buffer->recording->commands.items[index];
    bool has_room = KT_VK_RESERVE(buffer->members, 1);

    if (buffer->members.count) {
        command->is_grouped = true;
        command->shape = member_shape(kernel, *dims);
    } else {
        command->shape = kt_shape_get(kernel, dims);
        *group = (struct kt_vk_group){.first_command = index,
                                      .timing = KT_VK_UNTIMED,
                                      .first_dims = *dims,
                                      .dims = {.grid = {0, 1, 1}},
                                      .site = {command->site.scope, command->site.stack}};
        /* A group is drawn before its members are known, so its first member stands for it. */
        if (may_time && has_room)
            group->timing = start_timing(buffer, kt_vk_shared_sampler((uintptr_t)command->shape));
    }
    group->last_command = index;
    merge_member(group, dims, command->site);
    if (has_room)
        buffer->members.items[buffer->members.count++] = kernel;
}

void kt_vk_group_saw_label(struct kt_vk_buffer *buffer, int change)
{
    struct kt_vk_group *group = &buffer->cursor.group;
    group->depth += change;
    if (group->depth < group->least_depth)
        group->least_depth = group->depth;
}

/* The group's entry goes right after its last member, ahead of any label that ended since. */
static void add_group_command(struct kt_vk_buffer *buffer)
{
    struct kt_vk_recording *recording = buffer->recording;
    const struct kt_vk_group *group = &buffer->cursor.group;
    if (!KT_VK_RESERVE(recording->commands, 1))
        return;

    struct kt_kernel *row =
        kt_shader_group(buffer->members.items, buffer->members.count, buffer->device->index);
    uint32_t index = group->last_command + 1;
    struct kt_vk_command *command = &recording->commands.items[index];
    memmove(command + 1, command, (recording->commands.count++ - index) * sizeof *command);
    *command = (struct kt_vk_command){
        .kind = KT_VK_GROUP,
        .shape = kt_shape_get(row, &group->dims),
        .site = group->site,
        .timing = group->timing,
        .inner_labels = (uint16_t)(group->last_depth - group->last_least_depth),
    };
}

void kt_vk_group_close(struct kt_vk_buffer *buffer)
{
    if (!buffer->members.count)
        return;

    KT_KEEP_ERRNO;
    const struct kt_vk_group *group = &buffer->cursor.group;
    struct kt_vk_command *first = &buffer->recording->commands.items[group->first_command];
    if (group->timing < KT_VK_LOST)
        kt_vk_stamp_write(buffer);
    if (group->first_command == group->last_command) {
        first->timing = group->timing;
    } else {
        first->is_grouped = true;
        first->shape = member_shape(buffer->members.items[0], group->first_dims);
        add_group_command(buffer);
    }
    buffer->members.count = 0;
}
