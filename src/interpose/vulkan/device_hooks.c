/* Objects that come and go. A handle is forgotten first, since another thread may get it next. */
#include "backend/vulkan/objects/pipelines.h"
#include "backend/vulkan/objects/resources.h"
#include "backend/vulkan/record/buffers.h"
#include "backend/vulkan/resolve/waits.h"
#include "interpose/vulkan/hooks.h"

static VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkShaderModule *module)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = KT_VK_SLOW_CALL(device, CreateShaderModule, handle, info, allocator, module);
    if (result == VK_SUCCESS)
        kt_vk_module_add(device, *module, info);
    return result;
}

static void hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                     const VkAllocationCallbacks *allocator)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    kt_vk_object_forget(device, VK_OBJECT_TYPE_SHADER_MODULE, KT_VK_KEY(module));
    device->next.DestroyShaderModule(handle, module, allocator);
}

static void hook_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule module,
                                              VkShaderModuleIdentifierEXT *identifier)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    device->next.GetShaderModuleIdentifierEXT(handle, module, identifier);
    kt_vk_module_identified(device, identifier, module, NULL);
}

static void hook_GetShaderModuleCreateInfoIdentifierEXT(VkDevice handle,
                                                        const VkShaderModuleCreateInfo *code,
                                                        VkShaderModuleIdentifierEXT *identifier)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    device->next.GetShaderModuleCreateInfoIdentifierEXT(handle, code, identifier);
    kt_vk_module_identified(device, identifier, VK_NULL_HANDLE, code);
}

/* After most results, the handles that failed are null and the others are usable. A layer that
 * refuses the whole call fills in nothing, and a deferred operation does so later. */
static bool has_filled_in(VkResult result)
{
    return result != VK_ERROR_VALIDATION_FAILED_EXT && result != VK_OPERATION_DEFERRED_KHR;
}

static VkResult hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                            const VkComputePipelineCreateInfo *infos,
                                            const VkAllocationCallbacks *allocator,
                                            VkPipeline *pipelines)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = KT_VK_SLOW_CALL(device, CreateComputePipelines, handle, cache, count, infos,
                                      allocator, pipelines);
    for (uint32_t i = 0; has_filled_in(result) && i < count; i++)
        if (pipelines[i])
            kt_vk_compute_pipeline_add(device, pipelines[i], &infos[i]);
    return result;
}

static VkResult hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                             const VkGraphicsPipelineCreateInfo *infos,
                                             const VkAllocationCallbacks *allocator,
                                             VkPipeline *pipelines)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = KT_VK_SLOW_CALL(device, CreateGraphicsPipelines, handle, cache, count, infos,
                                      allocator, pipelines);
    for (uint32_t i = 0; has_filled_in(result) && i < count; i++)
        if (pipelines[i])
            kt_vk_graphics_pipeline_add(device, pipelines[i], &infos[i]);
    return result;
}

static VkResult hook_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR deferral,
                                                  VkPipelineCache cache, uint32_t count,
                                                  const VkRayTracingPipelineCreateInfoKHR *infos,
                                                  const VkAllocationCallbacks *allocator,
                                                  VkPipeline *pipelines)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = KT_VK_SLOW_CALL(device, CreateRayTracingPipelinesKHR, handle, deferral, cache,
                                      count, infos, allocator, pipelines);
    for (uint32_t i = 0; has_filled_in(result) && i < count; i++)
        if (pipelines[i])
            kt_vk_ray_pipeline_add(device, pipelines[i], &infos[i]);
    return result;
}

static void hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                 const VkAllocationCallbacks *allocator)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    kt_vk_object_forget(device, VK_OBJECT_TYPE_PIPELINE, KT_VK_KEY(pipeline));
    device->next.DestroyPipeline(handle, pipeline, allocator);
}

static VkResult hook_CreateShadersEXT(VkDevice handle, uint32_t count,
                                      const VkShaderCreateInfoEXT *infos,
                                      const VkAllocationCallbacks *allocator, VkShaderEXT *shaders)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result =
        KT_VK_SLOW_CALL(device, CreateShadersEXT, handle, count, infos, allocator, shaders);
    for (uint32_t i = 0; has_filled_in(result) && i < count; i++)
        if (shaders[i])
            kt_vk_shader_object_add(device, shaders[i], &infos[i]);
    return result;
}

static void hook_DestroyShaderEXT(VkDevice handle, VkShaderEXT shader,
                                  const VkAllocationCallbacks *allocator)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    kt_vk_object_forget(device, VK_OBJECT_TYPE_SHADER_EXT, KT_VK_KEY(shader));
    device->next.DestroyShaderEXT(handle, shader, allocator);
}

static void set_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                     const char *name)
{
    kt_vk_object_name(device, type, handle, name);
    kt_vk_resource_name(device, type, handle, name);
}

/* Programs call the debug functions even where the extension is off. */
static VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                                const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    PFN_vkSetDebugUtilsObjectNameEXT next = device->next.SetDebugUtilsObjectNameEXT;
    set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    return next ? next(handle, info) : VK_SUCCESS;
}

static VkResult hook_DebugMarkerSetObjectNameEXT(VkDevice handle,
                                                 const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    PFN_vkDebugMarkerSetObjectNameEXT next = device->next.DebugMarkerSetObjectNameEXT;
    /* The two enumerations agree on the types of Vulkan 1.0. */
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return next ? next(handle, info) : VK_SUCCESS;
}

static VkResult hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.CreateCommandPool(handle, info, allocator, pool);
    if (result == VK_SUCCESS)
        kt_vk_pool_add(device, *pool, info);
    return result;
}

static VkResult hook_ResetCommandPool(VkDevice handle, VkCommandPool pool,
                                      VkCommandPoolResetFlags flags)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.ResetCommandPool(handle, pool, flags);
    if (result == VK_SUCCESS)
        kt_vk_pool_reset(device, pool);
    return result;
}

static void hook_DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                                    const VkAllocationCallbacks *allocator)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    kt_vk_pool_forget(device, pool);
    device->next.DestroyCommandPool(handle, pool, allocator);
}

static VkResult hook_AllocateCommandBuffers(VkDevice handle,
                                            const VkCommandBufferAllocateInfo *info,
                                            VkCommandBuffer *buffers)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, buffers);
    if (result == VK_SUCCESS)
        kt_vk_buffers_add(device, info, buffers);
    return result;
}

static void hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                    const VkCommandBuffer *buffers)
{
    for (uint32_t i = 0; i < count; i++)
        kt_vk_buffer_forget(kt_vk_buffer_of(buffers[i]));
    kt_vk_device_of(handle)->next.FreeCommandBuffers(handle, pool, count, buffers);
}

static VkResult hook_AcquireProfilingLockKHR(VkDevice handle,
                                             const VkAcquireProfilingLockInfoKHR *info)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.AcquireProfilingLockKHR(handle, info);
    if (result == VK_SUCCESS)
        device->has_performance_queries = true;
    return result;
}

const struct kt_vk_hook kt_vk_device_hooks[] = KT_VK_HOOK_TABLE(KT_VK_DEVICE_HOOKS);
