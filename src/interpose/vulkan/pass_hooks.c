/* Render passes and draws. */
#include "backend/vulkan/record/passes.h"
#include "interpose/vulkan/command_hook.h"

#define BEGIN(name, begin, ...) KT_VK_COMMAND(name, begin(buffer, a), , __VA_ARGS__)
#define END(name, ...) KT_VK_COMMAND(name, , kt_vk_after_pass(buffer), __VA_ARGS__)
#define DRAW(name, ...) KT_VK_QUICK_COMMAND(name, kt_vk_on_draw(buffer), __VA_ARGS__)
#define INDIRECT_DRAW(name) DRAW(name, 4, VkBuffer, VkDeviceSize, uint32_t, uint32_t)
#define COUNTED_DRAW(name) \
    DRAW(name, 6, VkBuffer, VkDeviceSize, VkBuffer, VkDeviceSize, uint32_t, uint32_t)

BEGIN(CmdBeginRenderPass, kt_vk_on_render_pass, 2, const VkRenderPassBeginInfo *, VkSubpassContents)
BEGIN(CmdBeginRenderPass2, kt_vk_on_render_pass, 2, const VkRenderPassBeginInfo *,
      const VkSubpassBeginInfo *)
BEGIN(CmdBeginRendering, kt_vk_on_rendering, 1, const VkRenderingInfo *)
END(CmdEndRenderPass, 0, )
END(CmdEndRenderPass2, 1, const VkSubpassEndInfo *)
END(CmdEndRendering, 0, )
END(CmdEndRendering2EXT, 1, const VkRenderingEndInfoEXT *)
END(CmdEndRendering2KHR, 1, const VkRenderingEndInfoEXT *)

DRAW(CmdDraw, 4, uint32_t, uint32_t, uint32_t, uint32_t)
DRAW(CmdDrawIndexed, 5, uint32_t, uint32_t, uint32_t, int32_t, uint32_t)
INDIRECT_DRAW(CmdDrawIndirect)
INDIRECT_DRAW(CmdDrawIndexedIndirect)
COUNTED_DRAW(CmdDrawIndirectCount)
COUNTED_DRAW(CmdDrawIndexedIndirectCount)
COUNTED_DRAW(CmdDrawIndirectCountAMD)
COUNTED_DRAW(CmdDrawIndexedIndirectCountAMD)
DRAW(CmdDrawIndirectByteCountEXT, 6, uint32_t, uint32_t, VkBuffer, VkDeviceSize, uint32_t, uint32_t)
DRAW(CmdDrawMultiEXT, 5, uint32_t, const VkMultiDrawInfoEXT *, uint32_t, uint32_t, uint32_t)
DRAW(CmdDrawMultiIndexedEXT, 6, uint32_t, const VkMultiDrawIndexedInfoEXT *, uint32_t, uint32_t,
     uint32_t, const int32_t *)
DRAW(CmdDrawMeshTasksEXT, 3, uint32_t, uint32_t, uint32_t)
INDIRECT_DRAW(CmdDrawMeshTasksIndirectEXT)
COUNTED_DRAW(CmdDrawMeshTasksIndirectCountEXT)
DRAW(CmdDrawMeshTasksNV, 2, uint32_t, uint32_t)
INDIRECT_DRAW(CmdDrawMeshTasksIndirectNV)
COUNTED_DRAW(CmdDrawMeshTasksIndirectCountNV)
DRAW(CmdDrawClusterHUAWEI, 3, uint32_t, uint32_t, uint32_t)
DRAW(CmdDrawClusterIndirectHUAWEI, 2, VkBuffer, VkDeviceSize)

const struct kt_vk_hook kt_vk_pass_hooks[] = KT_VK_HOOK_TABLE(KT_VK_PASS_HOOKS);
