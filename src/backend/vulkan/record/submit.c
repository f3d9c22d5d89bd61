#include "backend/vulkan/record/submit.h"

#include "backend/attribution/origins/origin.h"
#include "backend/vulkan/record/timestamps.h"
#include "backend/vulkan/resolve/pending.h"
#include "backend/vulkan/resolve/waits.h"
#include "core/live/activity/submits.h"
#include "core/live/session.h"
#include "core/model/notes.h"

#include <stdlib.h>

void kt_vk_submit_begin(struct kt_vk_submit *submit, VkQueue queue, size_t buffer_count,
                        VkFence fence)
{
    submit->device = kt_vk_device_of(queue);
    submit->queue = queue;
    submit->mode = KT_VK_UNDECIDED;
    submit->launches = submit->forwarded_ns = submit->count = 0;
    submit->suspended.call.ticket.cell = NULL;
    submit->signals = (struct kt_vk_signals){fence};
    /* A driver on the CPU may do all the work before its call returns to this thread. */
    submit->began_ns = submit->device->is_cpu ? kt_now_ns() : 0;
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
    if (!recording || !(recording->commands.count || recording->notes || recording->has_work))
        return;

    KT_KEEP_ERRNO;
    /* Only a buffer that has finished may be submitted again, and it will overwrite its slots. */
    kt_vk_pending_resolve(recording);
    if (submit->count == submit->capacity) {
        kt_vk_note_uncounted();
        return;
    }
    if (recording->has_work && submit->mode == KT_VK_UNDECIDED)
        submit->mode = kt_recording() ? KT_VK_COUNTING : KT_VK_PAUSED;

    bool timed = recording->ranges.count && submit->mode == KT_VK_COUNTING;
    struct kt_vk_run *run = timed ? prepare_run(submit, recording) : NULL;
    recording->references++;
    submit->buffers[submit->count++] = (struct kt_vk_submitted){recording, run};
    submit->launches += recording->launches;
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
    kt_vk_note_simultaneous();
}

static void charge_for_stamps(const struct kt_vk_recording *recording, bool is_first)
{
    kt_budget_charge(0, kt_vk_stamps_gpu_cost_ns(recording));
    kt_budget_advance(kt_now_ns());
    if (!is_first && !kt_budget_times_all())
        kt_note("vulkan-reused", "A command buffer that is submitted again keeps the timestamps "
                                 "that it was recorded with, so ktrace may exceed its budget.");
}

static void count_buffer(struct kt_vk_submit *submit, struct kt_vk_submitted *submitted,
                         double submit_ns)
{
    struct kt_vk_recording *recording = submitted->recording;
    bool counting = submit->mode == KT_VK_COUNTING;
    bool is_first = !recording->has_run;

    atomic_store_explicit(&recording->has_run, true, memory_order_relaxed);
    if (counting && recording->simultaneous && recording->ranges.count)
        attach_readback(submit, submitted);

    struct kt_vk_replay replay = {recording, submitted->run, NULL, &submit->suspended, counting};
    if (submitted->run)
        replay.origin = kt_origin_of_submit();
    if (recording->has_labels || submit->device->has_labels)
        replay.labels = kt_vk_labels_lock(submit->device, submit->queue);
    kt_vk_replay(&replay);
    kt_vk_labels_unlock(replay.labels);

    /* To the host, running a buffer again is one launch, as a graph is. */
    uint32_t serial = 0;
    if (counting && recording->launches)
        serial = kt_record_submission(
            &(struct kt_submission){{(uintptr_t)submit->queue, submit->device->index},
                                    is_first ? recording->launches : 1,
                                    .at_ns = submit->began_ns,
                                    .timed = submitted->run,
                                    .prepared = true});
    if (counting && recording->may_be_whole)
        kt_submits_count();
    if (submit->mode != KT_VK_PAUSED)
        kt_vk_recording_raise_notes(recording);
    if (recording->ranges.count)
        charge_for_stamps(recording, is_first);
    if (submitted->run) {
        submitted->run->epoch = kt_epoch;
        submitted->run->serial = serial;
        submitted->run->is_first = is_first;
        submitted->run->submit_ns = submit_ns;
        kt_vk_pending_start(submitted->run);
    }
}

void kt_vk_submit_end(struct kt_vk_submit *submit, VkResult result)
{
    KT_KEEP_ERRNO;
    double submit_ns = 0;
    if (submit->forwarded_ns && submit->launches)
        submit_ns = (double)(kt_now_ns() - submit->forwarded_ns) / (double)submit->launches;

    kt_vk_pending_poll(false);
    for (size_t i = 0; i < submit->count; i++) {
        struct kt_vk_submitted *submitted = &submit->buffers[i];
        if (result == VK_SUCCESS)
            count_buffer(submit, submitted, submit_ns);
        else if (submitted->run)
            kt_vk_pending_cancel(submitted->run);
    }
    for (size_t i = 0; i < submit->count; i++)
        kt_vk_recording_release(submit->buffers[i].recording);
    if (result == VK_SUCCESS)
        kt_vk_queue_ends_set(&submit->device->queue_ends, submit->queue, submit->signals);
    if (submit->buffers != submit->few)
        free(submit->buffers);
    kt_vk_after_submit(submit->device, result);
}
