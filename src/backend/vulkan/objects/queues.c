#include "backend/vulkan/objects/queues.h"

#include "backend/vulkan/objects/support.h"

void kt_vk_queue_ends_set(struct kt_vk_queue_ends *ends, VkQueue queue, struct kt_vk_signals last)
{
    for (size_t i = 0; i < KT_LENGTH(ends->queues); i++) {
        struct kt_vk_queue_end *end = &ends->queues[i];
        VkQueue owner = end->queue;
        if (owner == queue ||
            (!owner && atomic_compare_exchange_strong(&end->queue, &owner, queue))) {
            atomic_store_explicit(&end->fence, KT_VK_KEY(last.fence), memory_order_relaxed);
            atomic_store_explicit(&end->timeline, KT_VK_KEY(last.timeline), memory_order_relaxed);
            atomic_store_explicit(&end->value, last.value, memory_order_relaxed);
            return;
        }
    }
}

VkQueue kt_vk_queue_ended_by(const struct kt_vk_queue_ends *ends, struct kt_vk_signals seen)
{
    for (size_t i = 0; i < KT_LENGTH(ends->queues) && ends->queues[i].queue; i++) {
        const struct kt_vk_queue_end *end = &ends->queues[i];
        if ((seen.fence && end->fence == KT_VK_KEY(seen.fence)) ||
            (seen.timeline && end->timeline == KT_VK_KEY(seen.timeline) &&
             end->value <= seen.value))
            return end->queue;
    }
    return NULL;
}
