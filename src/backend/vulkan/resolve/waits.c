#include "backend/vulkan/resolve/waits.h"

#include "backend/vulkan/resolve/pending.h"
#include "core/live/session.h"
#include "core/model/notes.h"

/* A thread that polls less often than this has other things to do, and is not waiting. */
#define LONGEST_SPIN_NS (200 * KT_MICROSECOND)

/* This thread's polls since the last one that found something finished. */
static KT_THREAD_LOCAL struct {
    uint64_t polls, began_ns;
    uint64_t semaphore, value; /* The last counter that it read. */
} spin;

static void check_for_loss(const struct kt_vk_device *device, VkResult result)
{
    if (result != VK_ERROR_DEVICE_LOST)
        return;
    kt_note_lasting("vulkan-device-lost", "The device was lost. Commands that had been "
                                          "submitted are counted, though some may not have run.");
    kt_vk_pending_resolve_device(device);
}

static KT_APART uint64_t begin_wait(void)
{
    KT_KEEP_ERRNO;
    uint64_t began_ns = kt_now_ns();
    kt_host_will_wait();
    return began_ns;
}

uint64_t kt_vk_before_wait(uint64_t timeout_ns)
{
    return timeout_ns && kt_session_has_calls() ? begin_wait() : 0;
}

static void end_wait(const struct kt_vk_device *device, uint64_t began_ns, VkResult result,
                     VkQueue drained)
{
    KT_KEEP_ERRNO;
    if (result != VK_SUCCESS)
        drained = NULL;
    if (began_ns)
        kt_record_wait(
            (struct kt_queue){drained == KT_VK_ALL_QUEUES ? 0 : (uintptr_t)drained, device->index},
            began_ns, drained);
    spin.polls = 0;
    check_for_loss(device, result);
    kt_vk_pending_poll(true);
}

/* False for a poll that found nothing finished, which it counts. */
static bool ends_spin(VkResult result)
{
    if (result != VK_NOT_READY && result != VK_TIMEOUT)
        return true;
    if (spin.polls++ == 0)
        spin.began_ns = begin_wait();
    return false;
}

static KT_APART void end_spin(const struct kt_vk_device *device, VkResult result, VkQueue drained)
{
    bool waited = spin.polls > 1 && kt_now_ns() - spin.began_ns < spin.polls * LONGEST_SPIN_NS;
    end_wait(device, waited ? spin.began_ns : 0, result, drained);
}

void kt_vk_after_wait(const struct kt_vk_device *device, uint64_t began_ns, VkResult result,
                      VkQueue drained)
{
    if (began_ns)
        end_wait(device, began_ns, result, drained);
    else if (ends_spin(result))
        end_spin(device, result, drained);
}

void kt_vk_after_fence_poll(const struct kt_vk_device *device, VkResult result, VkFence fence)
{
    if (ends_spin(result))
        end_spin(device, result,
                 kt_vk_queue_ended_by(&device->queue_ends, (struct kt_vk_signals){fence}));
}

void kt_vk_after_counter_poll(const struct kt_vk_device *device, VkResult result,
                              VkSemaphore semaphore, const uint64_t *value)
{
    if (result == VK_SUCCESS) {
        if (spin.semaphore == KT_VK_KEY(semaphore) && spin.value == *value)
            result = VK_NOT_READY;
        spin.semaphore = KT_VK_KEY(semaphore);
        spin.value = *value;
    }
    if (ends_spin(result))
        end_spin(device, result,
                 kt_vk_queue_ended_by(&device->queue_ends,
                                      (struct kt_vk_signals){.timeline = semaphore, spin.value}));
}

void kt_vk_after_slow_call(const struct kt_vk_slow_call *call)
{
    KT_KEEP_ERRNO;
    kt_record_driver_call(call->name, call->began_ns);
}

void kt_vk_after_submit(const struct kt_vk_device *device, VkResult result)
{
    spin.polls = 0;
    check_for_loss(device, result);
}

void kt_vk_after_present(const struct kt_vk_device *device, VkResult result)
{
    KT_KEEP_ERRNO;
    kt_record_frame();
    kt_vk_after_submit(device, result);
}
