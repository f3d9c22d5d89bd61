/* Commands that have no row. ktrace only needs to know where they are. */
#include "backend/vulkan/record/commands.h"
#include "interpose/vulkan/command_hook.h"

#define WORK(name, work, ...) KT_VK_COMMAND(name, kt_vk_on_work(buffer, work), , __VA_ARGS__)
#define QUERY(name, ...) WORK(name, KT_VK_WORK_QUERY, __VA_ARGS__)

WORK(CmdWaitEvents, KT_VK_WORK_EVENT_WAIT, 10, uint32_t, const VkEvent *, VkPipelineStageFlags,
     VkPipelineStageFlags, uint32_t, const VkMemoryBarrier *, uint32_t,
     const VkBufferMemoryBarrier *, uint32_t, const VkImageMemoryBarrier *)
WORK(CmdWaitEvents2, KT_VK_WORK_EVENT_WAIT, 3, uint32_t, const VkEvent *, const VkDependencyInfo *)
WORK(CmdBeginConditionalRenderingEXT, KT_VK_WORK_CONDITION, 1,
     const VkConditionalRenderingBeginInfoEXT *)

QUERY(CmdResetQueryPool, 3, VkQueryPool, uint32_t, uint32_t)
QUERY(CmdBeginQuery, 3, VkQueryPool, uint32_t, VkQueryControlFlags)
QUERY(CmdEndQuery, 2, VkQueryPool, uint32_t)
QUERY(CmdWriteTimestamp, 3, VkPipelineStageFlagBits, VkQueryPool, uint32_t)
QUERY(CmdWriteTimestamp2, 3, VkPipelineStageFlags2, VkQueryPool, uint32_t)
QUERY(CmdCopyQueryPoolResults, 7, VkQueryPool, uint32_t, uint32_t, VkBuffer, VkDeviceSize,
      VkDeviceSize, VkQueryResultFlags)

const struct kt_vk_hook kt_vk_work_hooks[] = KT_VK_HOOK_TABLE(KT_VK_WORK_HOOKS);
