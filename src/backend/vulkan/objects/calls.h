/* The device functions of the next layer, which ktrace hooks or calls. */
#pragma once

#include "backend/vulkan/objects/newer.h"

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
    X(AcquireNextImageKHR)          \
    X(AcquireNextImage2KHR)         \
    X(WaitForPresentKHR)            \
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

#define KT_VK_RESOURCE_HOOKS(X, KHR) \
    X(AllocateMemory)                \
    X(FreeMemory)                    \
    X(CreateBuffer)                  \
    X(DestroyBuffer)                 \
    X(BindBufferMemory)              \
    KHR(BindBufferMemory2)           \
    X(CreateImage)                   \
    X(DestroyImage)                  \
    X(BindImageMemory)               \
    KHR(BindImageMemory2)            \
    X(CreateImageView)               \
    X(DestroyImageView)              \
    X(CreateFramebuffer)             \
    X(DestroyFramebuffer)            \
    X(CreateRenderPass)              \
    KHR(CreateRenderPass2)           \
    X(DestroyRenderPass)             \
    X(CreateSwapchainKHR)            \
    X(GetSwapchainImagesKHR)         \
    X(DestroySwapchainKHR)

#define KT_VK_PASS_HOOKS(X, KHR)        \
    X(CmdBeginRenderPass)               \
    KHR(CmdBeginRenderPass2)            \
    KHR(CmdBeginRendering)              \
    X(CmdEndRenderPass)                 \
    KHR(CmdEndRenderPass2)              \
    KHR(CmdEndRendering)                \
    X(CmdEndRendering2EXT)              \
    X(CmdEndRendering2KHR)              \
    X(CmdDraw)                          \
    X(CmdDrawIndexed)                   \
    X(CmdDrawIndirect)                  \
    X(CmdDrawIndexedIndirect)           \
    KHR(CmdDrawIndirectCount)           \
    KHR(CmdDrawIndexedIndirectCount)    \
    X(CmdDrawIndirectCountAMD)          \
    X(CmdDrawIndexedIndirectCountAMD)   \
    X(CmdDrawIndirectByteCountEXT)      \
    X(CmdDrawMultiEXT)                  \
    X(CmdDrawMultiIndexedEXT)           \
    X(CmdDrawMeshTasksEXT)              \
    X(CmdDrawMeshTasksIndirectEXT)      \
    X(CmdDrawMeshTasksIndirectCountEXT) \
    X(CmdDrawMeshTasksNV)               \
    X(CmdDrawMeshTasksIndirectNV)       \
    X(CmdDrawMeshTasksIndirectCountNV)  \
    X(CmdDrawClusterHUAWEI)             \
    X(CmdDrawClusterIndirectHUAWEI)

#define KT_VK_OPERATION_HOOKS(X, KHR)            \
    X(CmdCopyBuffer)                             \
    KHR(CmdCopyBuffer2)                          \
    X(CmdCopyImage)                              \
    KHR(CmdCopyImage2)                           \
    X(CmdCopyBufferToImage)                      \
    KHR(CmdCopyBufferToImage2)                   \
    X(CmdCopyImageToBuffer)                      \
    KHR(CmdCopyImageToBuffer2)                   \
    X(CmdBlitImage)                              \
    KHR(CmdBlitImage2)                           \
    X(CmdResolveImage)                           \
    KHR(CmdResolveImage2)                        \
    X(CmdUpdateBuffer)                           \
    X(CmdFillBuffer)                             \
    X(CmdClearColorImage)                        \
    X(CmdClearDepthStencilImage)                 \
    X(CmdTraceRaysKHR)                           \
    X(CmdTraceRaysIndirectKHR)                   \
    X(CmdTraceRaysIndirect2KHR)                  \
    X(CmdBuildAccelerationStructuresKHR)         \
    X(CmdBuildAccelerationStructuresIndirectKHR) \
    X(CmdCopyAccelerationStructureKHR)           \
    X(CmdBuildMicromapsEXT)

/* Commands that have no row but take time, and so must not fall inside another's timestamps. */
#define KT_VK_WORK_HOOKS(X, KHR) \
    X(CmdWaitEvents)             \
    KHR(CmdWaitEvents2)          \
    X(CmdResetQueryPool)         \
    X(CmdBeginQuery)             \
    X(CmdEndQuery)               \
    X(CmdWriteTimestamp)         \
    KHR(CmdWriteTimestamp2)      \
    X(CmdCopyQueryPoolResults)   \
    X(CmdBeginConditionalRenderingEXT)

#define KT_VK_UNHOOKED_CALLS(X)    \
    X(GetDeviceProcAddr)           \
    X(DestroyDevice)               \
    X(CreateQueryPool)             \
    X(DestroyQueryPool)            \
    X(GetBufferMemoryRequirements) \
    X(MapMemory)                   \
    X(CreateFence)                 \
    X(ResetFences)                 \
    X(DestroyFence)

#define KT_VK_CALLS(X, KHR)       \
    KT_VK_DEVICE_HOOKS(X, KHR)    \
    KT_VK_RESOURCE_HOOKS(X, KHR)  \
    KT_VK_QUEUE_HOOKS(X, KHR)     \
    KT_VK_COMMAND_HOOKS(X, KHR)   \
    KT_VK_PASS_HOOKS(X, KHR)      \
    KT_VK_OPERATION_HOOKS(X, KHR) \
    KT_VK_WORK_HOOKS(X, KHR)      \
    KT_VK_UNHOOKED_CALLS(X)

#define KT_VK_POINTER(name) PFN_vk##name name;
/* NULL for a function that the device lacks. */
struct kt_vk_calls {
    KT_VK_CALLS(KT_VK_POINTER, KT_VK_POINTER)
    PFN_vkSetDeviceLoaderData SetDeviceLoaderData;
};
