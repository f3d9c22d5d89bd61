/* Commands that ktrace does not time. It only needs to know where they are. */
#include "backend/vulkan/record/commands.h"
#include "interpose/vulkan/hooks.h"

/* Each takes the types of the parameters that follow the command buffer, and calls them a, b... */
#define PARAMETERS_1(A) A a
#define PARAMETERS_2(A, B) A a, B b
#define PARAMETERS_3(A, B, C) A a, B b, C c
#define PARAMETERS_4(A, B, C, D) A a, B b, C c, D d
#define PARAMETERS_5(A, B, C, D, E) A a, B b, C c, D d, E e
#define PARAMETERS_6(A, B, C, D, E, F) A a, B b, C c, D d, E e, F f
#define PARAMETERS_7(A, B, C, D, E, F, G) A a, B b, C c, D d, E e, F f, G g
#define PARAMETERS_10(A, B, C, D, E, F, G, H, I, J) A a, B b, C c, D d, E e, F f, G g, H h, I i, J j
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 a, b, c, d, e
#define ARGUMENTS_6 a, b, c, d, e, f
#define ARGUMENTS_7 a, b, c, d, e, f, g
#define ARGUMENTS_10 a, b, c, d, e, f, g, h, i, j

#define WORK(name, work, count, ...)                                                 \
    static void hook_##name(VkCommandBuffer handle, PARAMETERS_##count(__VA_ARGS__)) \
    {                                                                                \
        struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);                       \
        kt_vk_on_work(buffer, work);                                                 \
        kt_vk_next(buffer, handle)->name(handle, ARGUMENTS_##count);                 \
    }
#define TRANSFER(name, ...) WORK(name, KT_VK_WORK_TRANSFER, __VA_ARGS__)
#define QUERY(name, ...) WORK(name, KT_VK_WORK_QUERY, __VA_ARGS__)

static enum kt_vk_work rendering_of(const VkRenderingInfo *info)
{
    return info->flags & VK_RENDERING_SUSPENDING_BIT ? KT_VK_WORK_SUSPENDED_RENDERING
                                                     : KT_VK_WORK_RENDERING;
}

WORK(CmdBeginRenderPass, KT_VK_WORK_RENDERING, 2, const VkRenderPassBeginInfo *, VkSubpassContents)
WORK(CmdBeginRenderPass2, KT_VK_WORK_RENDERING, 2, const VkRenderPassBeginInfo *,
     const VkSubpassBeginInfo *)
WORK(CmdBeginRendering, rendering_of(a), 1, const VkRenderingInfo *)
WORK(CmdWaitEvents, KT_VK_WORK_EVENT_WAIT, 10, uint32_t, const VkEvent *, VkPipelineStageFlags,
     VkPipelineStageFlags, uint32_t, const VkMemoryBarrier *, uint32_t,
     const VkBufferMemoryBarrier *, uint32_t, const VkImageMemoryBarrier *)
WORK(CmdWaitEvents2, KT_VK_WORK_EVENT_WAIT, 3, uint32_t, const VkEvent *, const VkDependencyInfo *)
WORK(CmdBeginConditionalRenderingEXT, KT_VK_WORK_CONDITION, 1,
     const VkConditionalRenderingBeginInfoEXT *)

TRANSFER(CmdCopyBuffer, 4, VkBuffer, VkBuffer, uint32_t, const VkBufferCopy *)
TRANSFER(CmdCopyBuffer2, 1, const VkCopyBufferInfo2 *)
TRANSFER(CmdCopyImage, 6, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t,
         const VkImageCopy *)
TRANSFER(CmdCopyImage2, 1, const VkCopyImageInfo2 *)
TRANSFER(CmdCopyBufferToImage, 5, VkBuffer, VkImage, VkImageLayout, uint32_t,
         const VkBufferImageCopy *)
TRANSFER(CmdCopyBufferToImage2, 1, const VkCopyBufferToImageInfo2 *)
TRANSFER(CmdCopyImageToBuffer, 5, VkImage, VkImageLayout, VkBuffer, uint32_t,
         const VkBufferImageCopy *)
TRANSFER(CmdCopyImageToBuffer2, 1, const VkCopyImageToBufferInfo2 *)
TRANSFER(CmdBlitImage, 7, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t,
         const VkImageBlit *, VkFilter)
TRANSFER(CmdBlitImage2, 1, const VkBlitImageInfo2 *)
TRANSFER(CmdResolveImage, 6, VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t,
         const VkImageResolve *)
TRANSFER(CmdResolveImage2, 1, const VkResolveImageInfo2 *)
TRANSFER(CmdUpdateBuffer, 4, VkBuffer, VkDeviceSize, VkDeviceSize, const void *)
TRANSFER(CmdFillBuffer, 4, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t)
TRANSFER(CmdClearColorImage, 5, VkImage, VkImageLayout, const VkClearColorValue *, uint32_t,
         const VkImageSubresourceRange *)
TRANSFER(CmdClearDepthStencilImage, 5, VkImage, VkImageLayout, const VkClearDepthStencilValue *,
         uint32_t, const VkImageSubresourceRange *)
TRANSFER(CmdTraceRaysKHR, 7, const VkStridedDeviceAddressRegionKHR *,
         const VkStridedDeviceAddressRegionKHR *, const VkStridedDeviceAddressRegionKHR *,
         const VkStridedDeviceAddressRegionKHR *, uint32_t, uint32_t, uint32_t)
TRANSFER(CmdBuildAccelerationStructuresKHR, 3, uint32_t,
         const VkAccelerationStructureBuildGeometryInfoKHR *,
         const VkAccelerationStructureBuildRangeInfoKHR *const *)

QUERY(CmdResetQueryPool, 3, VkQueryPool, uint32_t, uint32_t)
QUERY(CmdBeginQuery, 3, VkQueryPool, uint32_t, VkQueryControlFlags)
QUERY(CmdEndQuery, 2, VkQueryPool, uint32_t)
QUERY(CmdWriteTimestamp, 3, VkPipelineStageFlagBits, VkQueryPool, uint32_t)
QUERY(CmdWriteTimestamp2, 3, VkPipelineStageFlags2, VkQueryPool, uint32_t)
QUERY(CmdCopyQueryPoolResults, 7, VkQueryPool, uint32_t, uint32_t, VkBuffer, VkDeviceSize,
      VkDeviceSize, VkQueryResultFlags)

const struct kt_vk_hook kt_vk_work_hooks[] = KT_VK_HOOK_TABLE(KT_VK_WORK_HOOKS);
