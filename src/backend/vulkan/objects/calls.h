/* The device functions of the next layer, which ktrace hooks or calls. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#ifndef VK_EXT_shader_object
/* Newer than the oldest headers that ktrace builds with. */
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
enum { VK_SHADER_CODE_TYPE_BINARY_EXT, VK_SHADER_CODE_TYPE_SPIRV_EXT };

typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;

typedef VkResult (*PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
                                           const VkAllocationCallbacks *, VkShaderEXT *);
typedef void (*PFN_vkDestroyShaderEXT)(VkDevice, VkShaderEXT, const VkAllocationCallbacks *);
typedef void (*PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                        const VkShaderEXT *);
#endif

/* In these lists X marks a function with one name, and KHR one that also has that suffix. */

#define KT_VK_DEVICE_HOOKS(X, KHR)            \
    X(CreateShaderModule)                     \
    X(DestroyShaderModule)                    \
    X(GetShaderModuleIdentifierEXT)           \
    X(GetShaderModuleCreateInfoIdentifierEXT) \
    X(CreateComputePipelines)                 \
    X(CreateGraphicsPipelines)                \
    X(CreateRayTracingPipelinesKHR)           \
    X(DestroyPipeline)                        \
    X(CreateShadersEXT)                       \
    X(DestroyShaderEXT)                       \
    X(SetDebugUtilsObjectNameEXT)             \
    X(DebugMarkerSetObjectNameEXT)            \
    X(CreateCommandPool)                      \
    X(ResetCommandPool)                       \
    X(DestroyCommandPool)                     \
    X(AllocateCommandBuffers)                 \
    X(FreeCommandBuffers)                     \
    X(AcquireProfilingLockKHR)

#define KT_VK_QUEUE_HOOKS(X, KHR)   \
    X(QueueSubmit)                  \
    KHR(QueueSubmit2)               \
    X(QueuePresentKHR)              \
    X(QueueBeginDebugUtilsLabelEXT) \
    X(QueueEndDebugUtilsLabelEXT)   \
    X(QueueWaitIdle)                \
    X(DeviceWaitIdle)               \
    X(WaitForFences)                \
    X(GetFenceStatus)               \
    KHR(WaitSemaphores)             \
    KHR(GetSemaphoreCounterValue)

#define KT_VK_COMMAND_HOOKS(X, KHR) \
    X(BeginCommandBuffer)           \
    X(EndCommandBuffer)             \
    X(ResetCommandBuffer)           \
    X(CmdBindPipeline)              \
    X(CmdBindShadersEXT)            \
    X(CmdDispatch)                  \
    KHR(CmdDispatchBase)            \
    X(CmdDispatchIndirect)          \
    X(CmdExecuteCommands)           \
    X(CmdPipelineBarrier)           \
    KHR(CmdPipelineBarrier2)        \
    X(CmdBeginDebugUtilsLabelEXT)   \
    X(CmdEndDebugUtilsLabelEXT)     \
    X(CmdDebugMarkerBeginEXT)       \
    X(CmdDebugMarkerEndEXT)

/* Commands that take time on the GPU, and so must not fall inside a dispatch's timestamps. */
#define KT_VK_WORK_HOOKS(X, KHR)         \
    X(CmdBeginRenderPass)                \
    KHR(CmdBeginRenderPass2)             \
    KHR(CmdBeginRendering)               \
    X(CmdCopyBuffer)                     \
    KHR(CmdCopyBuffer2)                  \
    X(CmdCopyImage)                      \
    KHR(CmdCopyImage2)                   \
    X(CmdCopyBufferToImage)              \
    KHR(CmdCopyBufferToImage2)           \
    X(CmdCopyImageToBuffer)              \
    KHR(CmdCopyImageToBuffer2)           \
    X(CmdBlitImage)                      \
    KHR(CmdBlitImage2)                   \
    X(CmdResolveImage)                   \
    KHR(CmdResolveImage2)                \
    X(CmdUpdateBuffer)                   \
    X(CmdFillBuffer)                     \
    X(CmdClearColorImage)                \
    X(CmdClearDepthStencilImage)         \
    X(CmdTraceRaysKHR)                   \
    X(CmdBuildAccelerationStructuresKHR) \
    X(CmdWaitEvents)                     \
    KHR(CmdWaitEvents2)                  \
    X(CmdResetQueryPool)                 \
    X(CmdBeginQuery)                     \
    X(CmdEndQuery)                       \
    X(CmdWriteTimestamp)                 \
    KHR(CmdWriteTimestamp2)              \
    X(CmdCopyQueryPoolResults)           \
    X(CmdBeginConditionalRenderingEXT)

#define KT_VK_UNHOOKED_CALLS(X)    \
    X(GetDeviceProcAddr)           \
    X(DestroyDevice)               \
    X(CreateQueryPool)             \
    X(DestroyQueryPool)            \
    X(CreateBuffer)                \
    X(DestroyBuffer)               \
    X(GetBufferMemoryRequirements) \
    X(AllocateMemory)              \
    X(FreeMemory)                  \
    X(BindBufferMemory)            \
    X(MapMemory)                   \
    X(CreateFence)                 \
    X(ResetFences)                 \
    X(DestroyFence)

#define KT_VK_CALLS(X, KHR)     \
    KT_VK_DEVICE_HOOKS(X, KHR)  \
    KT_VK_QUEUE_HOOKS(X, KHR)   \
    KT_VK_COMMAND_HOOKS(X, KHR) \
    KT_VK_WORK_HOOKS(X, KHR)    \
    KT_VK_UNHOOKED_CALLS(X)

#define KT_VK_POINTER(name) PFN_vk##name name;
/* NULL for a function that the device lacks. */
struct kt_vk_calls {
    KT_VK_CALLS(KT_VK_POINTER, KT_VK_POINTER)
    PFN_vkSetDeviceLoaderData SetDeviceLoaderData;
};
