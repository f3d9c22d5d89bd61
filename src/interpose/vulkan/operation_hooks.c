/* Copies, fills and rays. */
#include "backend/vulkan/record/operations.h"
#include "backend/vulkan/record/rays.h"
#include "backend/vulkan/record/transfers.h"
#include "interpose/vulkan/command_hook.h"

#define OPERATION(name, before, ...) \
    KT_VK_COMMAND(name, before, kt_vk_operation_end(buffer), __VA_ARGS__)

/* The two forms of each command have regions of different types, with the same members. */
#define COPY(transfer, from, to, count, region_bytes) \
    uint64_t bytes = 0;                               \
    for (uint32_t at = 0; at < (count); at++)         \
        bytes += (region_bytes);                      \
    kt_vk_on_copy(buffer, transfer, from, to, bytes)
#define BUFFER(handle) ((struct kt_vk_end){.buffer = (handle)})
#define IMAGE(handle) ((struct kt_vk_end){.image = (handle)})

#define BETWEEN_BUFFERS(from, to, count, regions) \
    COPY(KT_VK_COPY_BUFFER, BUFFER(from), BUFFER(to), count, (regions)[at].size)
#define BETWEEN_IMAGES(transfer, from, to, count, regions) \
    COPY(transfer, IMAGE(from), IMAGE(to), count,          \
         kt_vk_region_bytes(buffer, from, &(regions)[at].srcSubresource, (regions)[at].extent))
#define TO_IMAGE(from, to, count, regions)                               \
    COPY(KT_VK_COPY_TO_IMAGE, BUFFER(from), IMAGE(to), count,            \
         kt_vk_region_bytes(buffer, to, &(regions)[at].imageSubresource, \
                            (regions)[at].imageExtent))
#define TO_BUFFER(from, to, count, regions)                                \
    COPY(KT_VK_COPY_TO_BUFFER, IMAGE(from), BUFFER(to), count,             \
         kt_vk_region_bytes(buffer, from, &(regions)[at].imageSubresource, \
                            (regions)[at].imageExtent))
#define BLIT(from, to, count, regions)                                 \
    COPY(KT_VK_BLIT_IMAGE, IMAGE(from), IMAGE(to), count,              \
         kt_vk_region_bytes(buffer, to, &(regions)[at].dstSubresource, \
                            kt_vk_extent_between((regions)[at].dstOffsets)))

OPERATION(CmdCopyBuffer, BETWEEN_BUFFERS(a, b, c, d), 4, VkBuffer, VkBuffer, uint32_t,
          const VkBufferCopy *)
OPERATION(CmdCopyBuffer2, BETWEEN_BUFFERS(a->srcBuffer, a->dstBuffer, a->regionCount, a->pRegions),
          1, const VkCopyBufferInfo2 *)
OPERATION(CmdCopyImage, BETWEEN_IMAGES(KT_VK_COPY_IMAGE, a, c, e, f), 6, VkImage, VkImageLayout,
          VkImage, VkImageLayout, uint32_t, const VkImageCopy *)
OPERATION(CmdCopyImage2,
          BETWEEN_IMAGES(KT_VK_COPY_IMAGE, a->srcImage, a->dstImage, a->regionCount, a->pRegions),
          1, const VkCopyImageInfo2 *)
OPERATION(CmdCopyBufferToImage, TO_IMAGE(a, b, d, e), 5, VkBuffer, VkImage, VkImageLayout, uint32_t,
          const VkBufferImageCopy *)
OPERATION(CmdCopyBufferToImage2, TO_IMAGE(a->srcBuffer, a->dstImage, a->regionCount, a->pRegions),
          1, const VkCopyBufferToImageInfo2 *)
OPERATION(CmdCopyImageToBuffer, TO_BUFFER(a, c, d, e), 5, VkImage, VkImageLayout, VkBuffer,
          uint32_t, const VkBufferImageCopy *)
OPERATION(CmdCopyImageToBuffer2, TO_BUFFER(a->srcImage, a->dstBuffer, a->regionCount, a->pRegions),
          1, const VkCopyImageToBufferInfo2 *)
OPERATION(CmdBlitImage, BLIT(a, c, e, f), 7, VkImage, VkImageLayout, VkImage, VkImageLayout,
          uint32_t, const VkImageBlit *, VkFilter)
OPERATION(CmdBlitImage2, BLIT(a->srcImage, a->dstImage, a->regionCount, a->pRegions), 1,
          const VkBlitImageInfo2 *)
OPERATION(CmdResolveImage, BETWEEN_IMAGES(KT_VK_RESOLVE_IMAGE, a, c, e, f), 6, VkImage,
          VkImageLayout, VkImage, VkImageLayout, uint32_t, const VkImageResolve *)
OPERATION(CmdResolveImage2,
          BETWEEN_IMAGES(KT_VK_RESOLVE_IMAGE, a->srcImage, a->dstImage, a->regionCount,
                         a->pRegions),
          1, const VkResolveImageInfo2 *)
OPERATION(CmdUpdateBuffer,
          kt_vk_on_copy(buffer, KT_VK_UPDATE_BUFFER, BUFFER(VK_NULL_HANDLE), BUFFER(a), c), 4,
          VkBuffer, VkDeviceSize, VkDeviceSize, const void *)

OPERATION(CmdFillBuffer, kt_vk_on_fill(buffer, a, b, c), 4, VkBuffer, VkDeviceSize, VkDeviceSize,
          uint32_t)
OPERATION(CmdClearColorImage, kt_vk_on_clear(buffer, a, d, e), 5, VkImage, VkImageLayout,
          const VkClearColorValue *, uint32_t, const VkImageSubresourceRange *)
OPERATION(CmdClearDepthStencilImage, kt_vk_on_clear(buffer, a, d, e), 5, VkImage, VkImageLayout,
          const VkClearDepthStencilValue *, uint32_t, const VkImageSubresourceRange *)

typedef const VkStridedDeviceAddressRegionKHR *table;
typedef const VkAccelerationStructureBuildGeometryInfoKHR *builds;

OPERATION(CmdTraceRaysKHR, kt_vk_on_trace(buffer, (uint32_t[]){e, f, g}), 7, table, table, table,
          table, uint32_t, uint32_t, uint32_t)
OPERATION(CmdTraceRaysIndirectKHR, kt_vk_on_trace(buffer, NULL), 5, table, table, table, table,
          VkDeviceAddress)
OPERATION(CmdTraceRaysIndirect2KHR, kt_vk_on_trace(buffer, NULL), 1, VkDeviceAddress)
OPERATION(CmdBuildAccelerationStructuresKHR, kt_vk_on_build(buffer, a, b, c), 3, uint32_t, builds,
          const VkAccelerationStructureBuildRangeInfoKHR *const *)
OPERATION(CmdBuildAccelerationStructuresIndirectKHR, kt_vk_on_build(buffer, a, b, NULL), 5,
          uint32_t, builds, const VkDeviceAddress *, const uint32_t *, const uint32_t *const *)
OPERATION(CmdCopyAccelerationStructureKHR, kt_vk_on_ray_work(buffer, "copy acceleration structure"),
          1, const VkCopyAccelerationStructureInfoKHR *)
OPERATION(CmdBuildMicromapsEXT, kt_vk_on_ray_work(buffer, "build micromaps"), 2, uint32_t,
          const VkMicromapBuildInfoEXT *)

const struct kt_vk_hook kt_vk_operation_hooks[] = KT_VK_HOOK_TABLE(KT_VK_OPERATION_HOOKS);
