/* Follows shader modules, compute pipelines and shader objects by their handles. Any thread.
 * Add an object after the driver made it, and forget it before the driver frees its handle. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* A compute pipeline or a compute shader object. */
struct kt_vk_pipeline {
    struct kt_shader *shader; /* Valid until the program destroys the pipeline. */
    uint32_t local_size[3];
    atomic_bool has_run;
    atomic_uint references;
};

void kt_vk_module_add(struct kt_vk_device *device, VkShaderModule handle,
                      const VkShaderModuleCreateInfo *info);
void kt_vk_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                        const VkPipelineShaderStageCreateInfo *stage);
void kt_vk_shader_object_add(struct kt_vk_device *device, VkShaderEXT handle,
                             const VkShaderCreateInfoEXT *info);

/* These ignore other types of object, and handles that they do not know. */
void kt_vk_object_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                       const char *name);
void kt_vk_object_forget(struct kt_vk_device *device, VkObjectType type, uint64_t handle);

/* Gives up a reference that was taken by raising `references`. Takes no lock. */
void kt_vk_pipeline_release(struct kt_vk_pipeline *pipeline);

void kt_vk_pipelines_close(struct kt_vk_device *device);
