/* Submits, presents, queue labels, waits and polls. */
#include "backend/vulkan/objects/labels.h"
#include "backend/vulkan/record/submit.h"
#include "backend/vulkan/resolve/waits.h"
#include "interpose/vulkan/hooks.h"

/* A binary semaphore's value is ignored, and most programs leave it 0. */
static void add_signal(struct kt_vk_submit *submit, VkSemaphore semaphore, uint64_t value)
{
    if (value) {
        submit->signals.timeline = semaphore;
        submit->signals.value = value;
    }
}

static void add_signals(struct kt_vk_submit *submit, const VkSubmitInfo *batch)
{
    const VkTimelineSemaphoreSubmitInfo *values =
        kt_vk_chain_find(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (values && values->pSignalSemaphoreValues &&
        values->signalSemaphoreValueCount == batch->signalSemaphoreCount)
        for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
            add_signal(submit, batch->pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
}

static void add_signals2(struct kt_vk_submit *submit, const VkSubmitInfo2 *batch)
{
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
        add_signal(submit, batch->pSignalSemaphoreInfos[i].semaphore,
                   batch->pSignalSemaphoreInfos[i].value);
}

static VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                 VkFence fence)
{
    struct kt_vk_submit submit;
    size_t buffers = 0;

    for (uint32_t i = 0; i < count; i++)
        buffers += batches[i].commandBufferCount;
    kt_vk_submit_begin(&submit, queue, buffers, fence);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
            kt_vk_submit_add(&submit, batches[i].pCommandBuffers[j]);
    if (count)
        add_signals(&submit, &batches[count - 1]);

    VkResult result = submit.device->next.QueueSubmit(queue, count, batches, fence);
    kt_vk_submit_end(&submit, result);
    return result;
}

static VkResult hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                  VkFence fence)
{
    struct kt_vk_submit submit;
    size_t buffers = 0;

    for (uint32_t i = 0; i < count; i++)
        buffers += batches[i].commandBufferInfoCount;
    kt_vk_submit_begin(&submit, queue, buffers, fence);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < batches[i].commandBufferInfoCount; j++)
            kt_vk_submit_add(&submit, batches[i].pCommandBufferInfos[j].commandBuffer);
    if (count)
        add_signals2(&submit, &batches[count - 1]);

    VkResult result = submit.device->next.QueueSubmit2(queue, count, batches, fence);
    kt_vk_submit_end(&submit, result);
    return result;
}

static VkResult hook_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                         uint64_t timeout_ns, VkSemaphore semaphore, VkFence fence,
                                         uint32_t *index)
{
    return KT_VK_SLOW_CALL(kt_vk_device_of(handle), AcquireNextImageKHR, handle, swapchain,
                           timeout_ns, semaphore, fence, index);
}

static VkResult hook_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                          uint32_t *index)
{
    return KT_VK_SLOW_CALL(kt_vk_device_of(handle), AcquireNextImage2KHR, handle, info, index);
}

static VkResult hook_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                       uint64_t timeout_ns)
{
    return KT_VK_SLOW_CALL(kt_vk_device_of(handle), WaitForPresentKHR, handle, swapchain, id,
                           timeout_ns);
}

static VkResult hook_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
    struct kt_vk_device *device = kt_vk_device_of(queue);
    VkResult result = KT_VK_SLOW_CALL(device, QueuePresentKHR, queue, info);
    kt_vk_after_present(device, result);
    return result;
}

static void hook_QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
    struct kt_vk_device *device = kt_vk_device_of(queue);
    kt_vk_queue_label_begin(device, queue, label->pLabelName);
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        device->next.QueueBeginDebugUtilsLabelEXT(queue, label);
}

static void hook_QueueEndDebugUtilsLabelEXT(VkQueue queue)
{
    struct kt_vk_device *device = kt_vk_device_of(queue);
    kt_vk_queue_label_end(device, queue);
    if (device->next.QueueEndDebugUtilsLabelEXT)
        device->next.QueueEndDebugUtilsLabelEXT(queue);
}

static VkResult hook_QueueWaitIdle(VkQueue queue)
{
    struct kt_vk_device *device = kt_vk_device_of(queue);
    uint64_t began_ns = kt_vk_before_wait(UINT64_MAX);
    VkResult result = device->next.QueueWaitIdle(queue);
    kt_vk_after_wait(device, began_ns, result, queue);
    return result;
}

static VkResult hook_DeviceWaitIdle(VkDevice handle)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    uint64_t began_ns = kt_vk_before_wait(UINT64_MAX);
    VkResult result = device->next.DeviceWaitIdle(handle);
    kt_vk_after_wait(device, began_ns, result, KT_VK_ALL_QUEUES);
    return result;
}

static VkResult hook_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences,
                                   VkBool32 all, uint64_t timeout_ns)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    uint64_t began_ns = kt_vk_before_wait(timeout_ns);
    VkQueue drained = NULL;

    for (uint32_t i = 0; (all || count == 1) && !drained && i < count; i++)
        drained = kt_vk_queue_ended_by(&device->queue_ends, (struct kt_vk_signals){fences[i]});
    VkResult result = device->next.WaitForFences(handle, count, fences, all, timeout_ns);
    kt_vk_after_wait(device, began_ns, result, drained);
    return result;
}

static VkResult hook_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                    uint64_t timeout_ns)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    uint64_t began_ns = kt_vk_before_wait(timeout_ns);
    bool all = !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) || info->semaphoreCount == 1;
    VkQueue drained = NULL;

    for (uint32_t i = 0; all && !drained && i < info->semaphoreCount; i++)
        drained = kt_vk_queue_ended_by(
            &device->queue_ends,
            (struct kt_vk_signals){.timeline = info->pSemaphores[i], info->pValues[i]});
    VkResult result = device->next.WaitSemaphores(handle, info, timeout_ns);
    kt_vk_after_wait(device, began_ns, result, drained);
    return result;
}

static VkResult hook_GetFenceStatus(VkDevice handle, VkFence fence)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.GetFenceStatus(handle, fence);
    kt_vk_after_fence_poll(device, result, fence);
    return result;
}

static VkResult hook_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore,
                                              uint64_t *value)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    kt_vk_after_counter_poll(device, result, semaphore, value);
    return result;
}

const struct kt_vk_hook kt_vk_queue_hooks[] = KT_VK_HOOK_TABLE(KT_VK_QUEUE_HOOKS);
