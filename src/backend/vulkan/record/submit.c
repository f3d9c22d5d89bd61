#include "backend/vulkan/record/submit.h"

#include "backend/vulkan/objects/labels.h"
#include "backend/vulkan/objects/pipelines.h"
#include "backend/vulkan/record/timestamps.h"
#include "backend/vulkan/resolve/pending.h"
#include "backend/vulkan/resolve/waits.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

/* One recording's commands, as they are counted. */
struct replay {
    const struct kt_vk_recording *recording;
    struct kt_vk_run *run;
    struct kt_vk_labels *labels;
    bool counting;
    bool warm_up; /* A member of the coming group ran for the first time. */
};

void kt_vk_submit_begin(struct kt_vk_submit *submit, VkQueue queue, size_t buffer_count)
{
    submit->device = kt_vk_device_of(queue);
    submit->queue = queue;
    submit->mode = KT_VK_UNDECIDED;
    submit->dispatches = submit->forwarded_ns = submit->count = 0;
    submit->buffers = submit->few;
    submit->capacity = KT_LENGTH(submit->few);
    if (buffer_count > submit->capacity) {
        KT_KEEP_ERRNO;
        struct kt_vk_submitted *many = kt_vk_allocate(buffer_count * sizeof *many);
        if (many) {
            submit->buffers = many;
            submit->capacity = buffer_count;
        }
    }
}

/* A readback follows the whole call, so only a buffer's last run in it can be read. */
static void cancel_earlier_run(struct kt_vk_submit *submit, const struct kt_vk_recording *recording)
{
    for (size_t i = submit->count; i--;) {
        struct kt_vk_submitted *earlier = &submit->buffers[i];
        if (earlier->recording == recording && earlier->run) {
            kt_vk_pending_cancel(earlier->run);
            earlier->run = NULL;
            return;
        }
    }
}

static struct kt_vk_run *prepare_run(struct kt_vk_submit *submit, struct kt_vk_recording *recording)
{
    uint64_t began_ns = kt_now_ns();
    cancel_earlier_run(submit, recording);
    struct kt_vk_run *run = kt_vk_pending_prepare(recording, submit->queue);
    submit->forwarded_ns = kt_now_ns();
    kt_budget_charge((double)(submit->forwarded_ns - began_ns), 0);
    return run;
}

void kt_vk_submit_add(struct kt_vk_submit *submit, VkCommandBuffer handle)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    struct kt_vk_recording *recording = buffer ? buffer->recording : NULL;
    if (!recording || !(recording->commands.count || recording->notes))
        return;

    KT_KEEP_ERRNO;
    /* Only a buffer that has finished may be submitted again, and it will overwrite its slots. */
    kt_vk_pending_resolve(recording);
    if (submit->count == submit->capacity) {
        kt_vk_note_uncounted();
        return;
    }
    if (recording->dispatches && submit->mode == KT_VK_UNDECIDED)
        submit->mode = kt_recording() ? KT_VK_COUNTING : KT_VK_PAUSED;

    bool timed = recording->timings.count && submit->mode == KT_VK_COUNTING;
    struct kt_vk_run *run = timed ? prepare_run(submit, recording) : NULL;
    recording->references++;
    submit->buffers[submit->count++] = (struct kt_vk_submitted){recording, run};
    submit->dispatches += recording->dispatches;
}

static void count_command(struct replay *replay, const struct kt_vk_command *command)
{
    struct kt_site site = command->site;
    if (replay->labels)
        site.scope = kt_vk_labels_scope(replay->labels, site.scope, command->inner_labels);
    struct kt_ticket ticket = kt_record_calls(kt_cell_get(command->shape, site), 1);

    if (site.level) {
        struct kt_work work;
        memcpy(&work, replay->recording->data.items + command->data, sizeof work);
        kt_record_work(ticket, &work);
    }
    if (command->timing < KT_VK_LOST && replay->run)
        replay->run->calls[command->timing] = (struct kt_vk_timed_call){ticket, replay->warm_up};
    else if (command->timing != KT_VK_UNTIMED)
        kt_record_lost(ticket);
}

/* Labels and first runs are followed during a pause too. */
static KT_HOT void replay_commands(struct replay *replay)
{
    const struct kt_vk_recording *recording = replay->recording;

    for (uint32_t i = 0; i < recording->commands.count; i++) {
        const struct kt_vk_command *command = &recording->commands.items[i];
        if (command->kind == KT_VK_LABEL_BEGIN) {
            kt_vk_labels_push(replay->labels, KT_VK_BUFFER_LABEL,
                              recording->data.items + command->data);
        } else if (command->kind == KT_VK_LABEL_END) {
            kt_vk_labels_pop(replay->labels, KT_VK_BUFFER_LABEL);
        } else {
            replay->warm_up |= command->cold_pipeline && !command->cold_pipeline->has_run &&
                               !atomic_exchange(&command->cold_pipeline->has_run, true);
            if (replay->counting)
                count_command(replay, command);
            replay->warm_up &= command->kind == KT_VK_MEMBER;
        }
    }
}

static void attach_readback(const struct kt_vk_submit *submit, struct kt_vk_submitted *submitted)
{
    if (submitted->run) {
        uint64_t began_ns = kt_now_ns();
        submitted->run->readback = kt_vk_readback_submit(submitted->recording, submit->queue);
        kt_budget_charge((double)(kt_now_ns() - began_ns), submit->device->clock.block.ns);
        if (submitted->run->readback)
            return;
        kt_vk_pending_cancel(submitted->run);
        submitted->run = NULL;
    }
    kt_note_count("vulkan-simultaneous", 1,
                  "Runs of simultaneous-use command buffers that were not timed, since the next "
                  "run could overwrite their timestamps");
}

static void charge_for_stamps(const struct kt_vk_recording *recording, bool is_first)
{
    kt_budget_charge(0, kt_vk_stamps_gpu_cost_ns(recording));
    kt_budget_advance(kt_now_ns());
    if (!is_first && !kt_budget_times_all())
        kt_note("vulkan-reused", "A command buffer that is submitted again keeps the timestamps "
                                 "that it was recorded with, so ktrace may exceed its budget.");
}

static void count_buffer(const struct kt_vk_submit *submit, struct kt_vk_submitted *submitted,
                         double submit_ns)
{
    struct kt_vk_recording *recording = submitted->recording;
    bool counting = submit->mode == KT_VK_COUNTING;
    bool is_first = !recording->has_run;

    atomic_store_explicit(&recording->has_run, true, memory_order_relaxed);
    if (counting && recording->simultaneous && recording->timings.count)
        attach_readback(submit, submitted);

    struct replay replay = {recording, submitted->run, .counting = counting};
    if (recording->has_labels || submit->device->has_labels)
        replay.labels = kt_vk_labels_lock(submit->device, submit->queue);
    replay_commands(&replay);
    kt_vk_labels_unlock(replay.labels);

    /* To the host, running a buffer again is one launch, as a graph is. */
    if (counting && recording->dispatches)
        kt_record_submission(
            &(struct kt_submission){{(uintptr_t)submit->queue, submit->device->index},
                                    is_first ? recording->dispatches : 1});
    if (submit->mode != KT_VK_PAUSED)
        kt_vk_recording_raise_notes(recording);
    if (recording->ranges.count)
        charge_for_stamps(recording, is_first);
    if (submitted->run) {
        submitted->run->is_first = is_first;
        submitted->run->submit_ns = submit_ns;
        kt_vk_pending_start(submitted->run);
    }
}

void kt_vk_submit_end(struct kt_vk_submit *submit, VkResult result)
{
    KT_KEEP_ERRNO;
    double submit_ns = 0;
    if (submit->forwarded_ns)
        submit_ns = (double)(kt_now_ns() - submit->forwarded_ns) / (double)submit->dispatches;

    kt_vk_pending_poll(false);
    for (size_t i = 0; i < submit->count; i++) {
        struct kt_vk_submitted *submitted = &submit->buffers[i];
        if (result == VK_SUCCESS)
            count_buffer(submit, submitted, submit_ns);
        else if (submitted->run)
            kt_vk_pending_cancel(submitted->run);
        kt_vk_recording_release(submitted->recording);
    }
    if (submit->buffers != submit->few)
        free(submit->buffers);
    kt_vk_after_submit(submit->device, result);
}
