/* What a render pass draws to, as far as that names the pass. Any thread. */
#pragma once

#include "backend/vulkan/objects/pipelines.h"

enum { KT_VK_TARGET_FORMATS = 10 };

/* Hashed as bytes. */
struct kt_vk_target {
    char name[128]; /* The program's names for it; empty if it gave none. */
    uint32_t width, height, layers;
    uint32_t samples, format_count;
    VkFormat formats[KT_VK_TARGET_FORMATS];
};

void kt_vk_target_of_pass(struct kt_vk_target *target, struct kt_vk_device *device,
                          const VkRenderPassBeginInfo *info);
void kt_vk_target_of_rendering(struct kt_vk_target *target, struct kt_vk_device *device,
                               const VkRenderingInfo *info);

/* What a pass is called when it has no label. Its main pipeline may be NULL. The result lives until
 * exit. It is NULL past a limit, or with no memory. */
const struct kt_pass_description *kt_vk_target_describe(const struct kt_vk_target *target,
                                                        const struct kt_vk_pipeline *pipeline);
