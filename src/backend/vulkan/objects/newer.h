/* What ktrace hooks that is newer than the oldest headers that it builds with. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#ifndef VK_EXT_shader_object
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

#ifndef VK_EXT_mesh_shader
typedef void (*PFN_vkCmdDrawMeshTasksEXT)(VkCommandBuffer, uint32_t, uint32_t, uint32_t);
typedef PFN_vkCmdDrawIndirect PFN_vkCmdDrawMeshTasksIndirectEXT;
typedef PFN_vkCmdDrawIndirectCount PFN_vkCmdDrawMeshTasksIndirectCountEXT;
#endif

#ifndef VK_HUAWEI_cluster_culling_shader
typedef void (*PFN_vkCmdDrawClusterHUAWEI)(VkCommandBuffer, uint32_t, uint32_t, uint32_t);
typedef void (*PFN_vkCmdDrawClusterIndirectHUAWEI)(VkCommandBuffer, VkBuffer, VkDeviceSize);
#endif

#ifndef VK_KHR_ray_tracing_maintenance1
typedef void (*PFN_vkCmdTraceRaysIndirect2KHR)(VkCommandBuffer, VkDeviceAddress);
#endif

#ifndef VK_EXT_opacity_micromap
typedef struct VkMicromapBuildInfoEXT VkMicromapBuildInfoEXT;
typedef void (*PFN_vkCmdBuildMicromapsEXT)(VkCommandBuffer, uint32_t,
                                           const VkMicromapBuildInfoEXT *);
#endif

#ifndef VK_EXT_fragment_density_map_offset
typedef struct VkRenderingEndInfoEXT VkRenderingEndInfoEXT;
typedef void (*PFN_vkCmdEndRendering2EXT)(VkCommandBuffer, const VkRenderingEndInfoEXT *);
#endif

#ifndef VK_KHR_maintenance10
typedef PFN_vkCmdEndRendering2EXT PFN_vkCmdEndRendering2KHR;
#endif
