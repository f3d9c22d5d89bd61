/* Follows shader modules, pipelines and shader objects by their handles. Any thread.
 * Add an object after the driver made it, and forget it before the driver frees its handle. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* A pipeline of any kind, or a shader object. */
struct kt_vk_pipeline {
    /* Its main shader, never NULL, which holds its debug name. Valid until the program destroys the
     * pipeline, or longer for whoever raises the shader's `references`. */
    struct kt_shader *shader;
    uint64_t hash;               /* kt_shader_hash() of it. */
    VkShaderStageFlagBits stage; /* Of it. */
    uint32_t local_size[3];
    atomic_bool has_run;
    atomic_uint references;
};

void kt_vk_module_add(struct kt_vk_device *device, VkShaderModule handle,
                      const VkShaderModuleCreateInfo *info);
/* The driver gave this identifier to a module, or else to code, and a pipeline may use it. */
void kt_vk_module_identified(struct kt_vk_device *device,
                             const VkShaderModuleIdentifierEXT *identifier, VkShaderModule handle,
                             const VkShaderModuleCreateInfo *code);

void kt_vk_compute_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                                const VkComputePipelineCreateInfo *info);
void kt_vk_graphics_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                                 const VkGraphicsPipelineCreateInfo *info);
void kt_vk_ray_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                            const VkRayTracingPipelineCreateInfoKHR *info);
void kt_vk_shader_object_add(struct kt_vk_device *device, VkShaderEXT handle,
                             const VkShaderCreateInfoEXT *info);

/* The main shader is the one whose stage ranks highest: the fragment shader, else the mesh or
 * vertex shader; or the one that generates rays. */
int kt_vk_stage_rank(VkShaderStageFlagBits stage);

/* The pipeline or shader object with this handle, or NULL. */
struct kt_vk_pipeline *kt_vk_pipeline_find(struct kt_vk_device *device, uint64_t handle);

struct kt_vk_pipeline_name {
    char text[128]; /* Its debug name, else what its code calls itself, else a hash of that. */
    bool is_given;  /* It is the debug name. */
    uint32_t build; /* Otherwise a hash, which tells it from others of the same name. */
};

/* All zero for NULL. */
struct kt_vk_pipeline_name kt_vk_pipeline_name(const struct kt_vk_pipeline *pipeline);

/* These ignore other types of object, and handles that they do not know. */
void kt_vk_object_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                       const char *name);
void kt_vk_object_forget(struct kt_vk_device *device, VkObjectType type, uint64_t handle);

/* Gives up a reference that was taken by raising `references`. Takes no lock. */
void kt_vk_pipeline_release(struct kt_vk_pipeline *pipeline);

void kt_vk_pipelines_close(struct kt_vk_device *device);
