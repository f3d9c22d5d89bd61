#include "backend/vulkan/objects/recording.h"

#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *code, *message;
} notes[KT_VK_NOTE_COUNT] = {
    [KT_VK_CONDITIONAL] =
        {"vulkan-conditional",
         "Draws and dispatches under conditional rendering are counted even when the GPU "
         "skipped them."},
    [KT_VK_NO_TIMESTAMPS] = {"vulkan-no-timestamps",
                             "Commands on a queue that has no timestamps were not timed."},
    [KT_VK_TRANSFER_QUEUE] = {"vulkan-transfer-queue",
                              "Copies and fills on a queue with neither graphics nor compute were "
                              "not timed, since it cannot reset or copy timestamps."},
    [KT_VK_PROTECTED] = {"vulkan-protected",
                         "Commands in protected command buffers were not timed."},
    [KT_VK_DEVICE_GROUP] = {"vulkan-device-group",
                            "Commands on a group of GPUs were counted once each, and not timed."},
    [KT_VK_PERFORMANCE_QUERIES] = {"vulkan-performance-queries",
                                   "Commands recorded after the program took the profiling lock "
                                   "were not timed, to leave its performance queries intact."},
    [KT_VK_SHARED_QUEUES] = {"vulkan-simultaneous-queues",
                             "Commands in simultaneous-use command buffers were not timed, since "
                             "they could run on several queues at once."},
    [KT_VK_OLD_VALIDATION] = {"vulkan-old-validation",
                              "Commands in simultaneous-use secondary buffers were not timed, "
                              "since validation layers up to 1.3.283 crash on timestamps there."},
    [KT_VK_UNREADABLE_SECONDARY] = {"vulkan-secondary",
                                    "Commands in a secondary command buffer that is nested, or "
                                    "ends in a suspended render pass, were not timed."},
};

static void release_contents(struct kt_vk_recording *recording)
{
    for (uint32_t i = 0; i < recording->ranges.count; i++)
        kt_vk_block_free(recording->device, recording->ranges.items[i].block);
    for (struct kt_vk_command *command = recording->commands.items; recording->cold_commands;
         command++) {
        if (command->cold_pipeline) {
            kt_vk_pipeline_release(command->cold_pipeline);
            recording->cold_commands--;
        }
    }
}

void kt_vk_recording_release(struct kt_vk_recording *recording)
{
    if (!recording || --recording->references)
        return;
    release_contents(recording);
    free(recording->commands.items);
    free(recording->timings.items);
    free(recording->ranges.items);
    free(recording->data.items);
    free(recording);
}

struct kt_vk_recording *kt_vk_recording_renew(struct kt_vk_recording *recording,
                                              struct kt_vk_device *device)
{
    if (recording && recording->references == 1) {
        release_contents(recording);
    } else {
        kt_vk_recording_release(recording);
        recording = kt_vk_allocate(sizeof *recording);
        if (!recording)
            return NULL;
    }
    *recording = (struct kt_vk_recording){
        .references = 1,
        .device = device,
        .commands = {recording->commands.items, 0, recording->commands.capacity},
        .timings = {recording->timings.items, 0, recording->timings.capacity},
        .ranges = {recording->ranges.items, 0, recording->ranges.capacity},
        .data = {recording->data.items, 0, recording->data.capacity},
    };
    return recording;
}

bool kt_vk_recording_store(struct kt_vk_recording *recording, const void *data, size_t bytes)
{
    if (!KT_VK_RESERVE(recording->data, bytes))
        return false;
    if (bytes)
        memcpy(recording->data.items + recording->data.count, data, bytes);
    recording->data.count += (uint32_t)bytes;
    return true;
}

void kt_vk_recording_append(struct kt_vk_recording *recording,
                            const struct kt_vk_recording *secondary, uint32_t first_timing)
{
    uint32_t first_data = recording->data.count;

    recording->notes |= secondary->notes;
    if (!KT_VK_RESERVE(recording->commands, secondary->commands.count) ||
        !kt_vk_recording_store(recording, secondary->data.items, secondary->data.count)) {
        kt_vk_note_uncounted();
        return;
    }

    for (uint32_t i = 0; i < secondary->commands.count; i++) {
        struct kt_vk_command command = secondary->commands.items[i];
        command.data += first_data;
        if (command.timing < KT_VK_LOST)
            command.timing =
                first_timing == KT_VK_LOST ? KT_VK_LOST : first_timing + command.timing;
        if (command.cold_pipeline)
            command.cold_pipeline->references++;
        recording->commands.items[recording->commands.count++] = command;
    }
    recording->has_labels |= secondary->has_labels;
    recording->launches += secondary->launches;
    recording->overlaps_lost += secondary->overlaps_lost;
    recording->cold_commands += secondary->cold_commands;
}

void kt_vk_recording_raise_notes(const struct kt_vk_recording *recording)
{
    for (uint32_t left = recording->notes; left; left &= left - 1) {
        int note = __builtin_ctz(left);
        kt_note(notes[note].code, notes[note].message);
    }
    kt_note_count("vulkan-overlap-removed", recording->overlaps_lost,
                  "Dispatches that could have overlapped the one before, and were held back to "
                  "time each alone (KTRACE_VK_OVERLAP=keep times them together)");
}

void kt_vk_note_simultaneous(void)
{
    kt_note_count("vulkan-simultaneous", 1,
                  "Runs of simultaneous-use command buffers that were not timed, since the next "
                  "run could overwrite their timestamps");
}
