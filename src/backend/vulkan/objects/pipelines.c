#include "backend/vulkan/objects/pipelines.h"

#include "backend/vulkan/naming/shader.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct kt_constant) == sizeof(VkSpecializationMapEntry), "same layout");

void kt_vk_pipeline_release(struct kt_vk_pipeline *pipeline)
{
    if (--pipeline->references == 0)
        free(pipeline);
}

static void drop_module(void *module)
{
    kt_module_release(module);
}

static void drop_pipeline(void *value)
{
    struct kt_vk_pipeline *pipeline = value;
    if (pipeline) {
        kt_shader_release(pipeline->shader);
        kt_vk_pipeline_release(pipeline);
    }
}

void kt_vk_module_add(struct kt_vk_device *device, VkShaderModule handle,
                      const VkShaderModuleCreateInfo *info)
{
    KT_KEEP_ERRNO;
    struct kt_module *module = kt_module_create(info->pCode, info->codeSize);
    if (!module || !kt_map_put(&device->modules, KT_VK_KEY(handle), module)) {
        kt_module_release(module);
        kt_note_no_memory();
    }
}

static void add(struct kt_map *map, uint64_t key, struct kt_module *module, const char *entry_point,
                const VkSpecializationInfo *constants)
{
    struct kt_vk_pipeline *pipeline = kt_vk_allocate(sizeof *pipeline);
    struct kt_shader_source source = {module, entry_point ? entry_point : "main"};
    if (!pipeline)
        return;

    if (constants) {
        source.constants = (const struct kt_constant *)constants->pMapEntries;
        source.constant_count = constants->mapEntryCount;
        source.constant_data = constants->pData;
        source.constant_bytes = constants->dataSize;
    }
    pipeline->references = 1;
    pipeline->shader = kt_shader_create(&source);
    if (pipeline->shader)
        memcpy(pipeline->local_size, pipeline->shader->local_size, sizeof pipeline->local_size);
    if (!pipeline->shader || !kt_map_put(map, key, pipeline)) {
        drop_pipeline(pipeline);
        kt_note_no_memory();
    }
}

void kt_vk_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                        const VkPipelineShaderStageCreateInfo *stage)
{
    KT_KEEP_ERRNO;
    const VkShaderModuleCreateInfo *code =
        kt_vk_chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkDebugUtilsObjectNameInfoEXT *name =
        kt_vk_chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    struct kt_module *inlined =
        code && !stage->module ? kt_module_create(code->pCode, code->codeSize) : NULL;

    add(&device->pipelines, KT_VK_KEY(handle),
        inlined ? inlined : kt_map_get(&device->modules, KT_VK_KEY(stage->module)), stage->pName,
        stage->pSpecializationInfo);
    kt_module_release(inlined);
    if (name)
        kt_vk_object_name(device, VK_OBJECT_TYPE_PIPELINE, KT_VK_KEY(handle), name->pObjectName);
}

void kt_vk_shader_object_add(struct kt_vk_device *device, VkShaderEXT handle,
                             const VkShaderCreateInfoEXT *info)
{
    KT_KEEP_ERRNO;
    if (info->stage != VK_SHADER_STAGE_COMPUTE_BIT)
        return;

    /* A driver's own binary reads as damaged SPIR-V, whose hash still tells it from the others. */
    bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    struct kt_module *module = kt_module_create(info->pCode, info->codeSize);
    add(&device->shader_objects, KT_VK_KEY(handle), module, is_spirv ? info->pName : NULL,
        is_spirv ? info->pSpecializationInfo : NULL);
    kt_module_release(module);
}

static struct kt_map *pipelines_of(struct kt_vk_device *device, VkObjectType type)
{
    if (type == VK_OBJECT_TYPE_PIPELINE)
        return &device->pipelines;
    return type == VK_OBJECT_TYPE_SHADER_EXT ? &device->shader_objects : NULL;
}

void kt_vk_object_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                       const char *name)
{
    KT_KEEP_ERRNO;
    struct kt_map *pipelines = pipelines_of(device, type);
    struct kt_vk_pipeline *pipeline = pipelines ? kt_map_get(pipelines, handle) : NULL;

    if (pipeline)
        kt_shader_set_name(pipeline->shader, name);
    else if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        kt_module_set_name(kt_map_get(&device->modules, handle), name);
}

void kt_vk_object_forget(struct kt_vk_device *device, VkObjectType type, uint64_t handle)
{
    KT_KEEP_ERRNO;
    struct kt_map *pipelines = pipelines_of(device, type);

    if (pipelines)
        drop_pipeline(kt_map_remove(pipelines, handle));
    else if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        drop_module(kt_map_remove(&device->modules, handle));
}

void kt_vk_pipelines_close(struct kt_vk_device *device)
{
    kt_map_free_all(&device->pipelines, drop_pipeline);
    kt_map_free_all(&device->shader_objects, drop_pipeline);
    kt_map_free_all(&device->modules, drop_module);
}
