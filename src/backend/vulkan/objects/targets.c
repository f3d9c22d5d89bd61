#include "backend/vulkan/objects/targets.h"

#include "backend/vulkan/naming/passes.h"
#include "backend/vulkan/objects/formats.h"
#include "backend/vulkan/objects/resources.h"
#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What does not fit is left out. */
static KT_PRINTF(3, 4) void append(char *text, size_t bytes, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, bytes - used, format, arguments);
    va_end(arguments);
}

static void add_name(struct kt_vk_target *target, const char *name)
{
    if (name[0])
        append(target->name, sizeof target->name, "%s%s", target->name[0] ? " + " : "", name);
}

/* The first attachment gives the size, which is steadier than the area that is drawn. */
static void add_view(struct kt_vk_target *target, struct kt_vk_device *device, VkImageView handle)
{
    const struct kt_vk_view *view = KT_VK_RESOURCE(device, KT_VK_VIEW, handle);
    if (!view || target->format_count == KT_VK_TARGET_FORMATS)
        return;

    const struct kt_vk_image *image = KT_VK_RESOURCE(device, KT_VK_IMAGE, view->image);
    if (image && !target->format_count) {
        VkExtent3D extent = kt_vk_image_extent(image, view->level);
        target->width = extent.width;
        target->height = extent.height;
    }
    if (image && image->samples > target->samples)
        target->samples = image->samples;
    target->formats[target->format_count++] = view->format;
    add_name(target, view->name.text[0] || !image ? view->name.text : image->name.text);
}

static void start(struct kt_vk_target *target, VkRect2D area, uint32_t layers, uint32_t view_mask)
{
    *target = (struct kt_vk_target){
        .width = area.extent.width,
        .height = area.extent.height,
        .layers = view_mask ? (uint32_t)__builtin_popcount(view_mask) : layers,
    };
}

static void rename_to(struct kt_vk_target *target, const struct kt_vk_debug_name *name)
{
    if (name->text[0])
        strncpy(target->name, name->text, sizeof target->name);
}

void kt_vk_target_of_pass(struct kt_vk_target *target, struct kt_vk_device *device,
                          const VkRenderPassBeginInfo *info)
{
    const struct kt_vk_render_pass *pass =
        KT_VK_RESOURCE(device, KT_VK_RENDER_PASS, info->renderPass);
    const struct kt_vk_framebuffer *framebuffer =
        KT_VK_RESOURCE(device, KT_VK_FRAMEBUFFER, info->framebuffer);
    const VkRenderPassAttachmentBeginInfo *given =
        kt_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);

    start(target, info->renderArea, framebuffer ? framebuffer->layers : 1,
          pass ? pass->view_mask : 0);
    for (uint32_t i = 0; framebuffer && i < framebuffer->view_count; i++)
        add_view(target, device, framebuffer->views[i]);
    for (uint32_t i = 0; given && i < given->attachmentCount; i++)
        add_view(target, device, given->pAttachments[i]);

    /* Many passes may share a render pass object, so its name comes last. */
    if (framebuffer)
        rename_to(target, &framebuffer->name);
    if (pass && !target->name[0])
        rename_to(target, &pass->name);
}

void kt_vk_target_of_rendering(struct kt_vk_target *target, struct kt_vk_device *device,
                               const VkRenderingInfo *info)
{
    VkImageView depth = info->pDepthAttachment ? info->pDepthAttachment->imageView : VK_NULL_HANDLE;

    start(target, info->renderArea, info->layerCount, info->viewMask);
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_view(target, device, info->pColorAttachments[i].imageView);
    add_view(target, device, depth);
    if (info->pStencilAttachment && info->pStencilAttachment->imageView != depth)
        add_view(target, device, info->pStencilAttachment->imageView);
}

/* As in "1920x1080x2 R8G8B8A8_UNORM + D32_SFLOAT, 4 samples". */
static void write_layout(char *text, size_t bytes, const struct kt_vk_target *target)
{
    append(text, bytes, "%ux%u", target->width, target->height);
    if (target->layers > 1)
        append(text, bytes, "x%u", target->layers);
    for (uint32_t i = 0; i < target->format_count; i++) {
        const char *name = kt_vk_format_name(target->formats[i]), *gap = i ? " + " : " ";
        if (name)
            append(text, bytes, "%s%s", gap, name);
        else
            append(text, bytes, "%sformat %d", gap, target->formats[i]);
    }
    if (target->samples > 1)
        append(text, bytes, ", %u samples", target->samples);
}

const struct kt_pass_description *kt_vk_target_describe(const struct kt_vk_target *target,
                                                        const struct kt_vk_pipeline *pipeline)
{
    if (target->name[0])
        return kt_pass_description_get(kt_hash_text(target->name, 0), target->name, NULL);

    struct kt_vk_pipeline_name shader = kt_vk_pipeline_name(pipeline);
    if (shader.is_given)
        return kt_pass_description_get(kt_hash_text(shader.text, 0), shader.text, NULL);

    uint64_t key = kt_hash(target, sizeof *target, kt_hash_text(shader.text, shader.build));
    const struct kt_pass_description *known = kt_pass_description_find(key);
    if (known)
        return known;

    char text[512] = "";
    write_layout(text, sizeof text, target);
    if (pipeline)
        append(text, sizeof text, ", %s", shader.text);
    return kt_pass_description_get(key, text, pipeline ? pipeline->shader : NULL);
}
