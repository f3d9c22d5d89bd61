#include "backend/vulkan/objects/pipelines.h"

#include "backend/vulkan/naming/shader.h"
#include "base/hash.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdio.h>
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

static uint64_t key_of(const uint8_t *identifier, uint32_t bytes)
{
    return kt_hash(identifier, bytes, 0);
}

void kt_vk_module_identified(struct kt_vk_device *device,
                             const VkShaderModuleIdentifierEXT *identifier, VkShaderModule handle,
                             const VkShaderModuleCreateInfo *code)
{
    KT_KEEP_ERRNO;
    uint64_t key = key_of(identifier->identifier, identifier->identifierSize);
    if (kt_map_get(&device->identified_modules, key))
        return;
    struct kt_module *module = code ? kt_module_create(code->pCode, code->codeSize)
                                    : kt_map_get(&device->modules, KT_VK_KEY(handle));
    if (!module)
        return;
    module->references += !code;

    /* An entry is never replaced, since another thread may be making a pipeline from it. */
    kt_naming_lock();
    bool kept = !kt_map_get(&device->identified_modules, key) &&
                kt_map_put(&device->identified_modules, key, module);
    kt_naming_unlock();
    if (!kept)
        kt_module_release(module);
}

/* The stage's code, wherever the program put it. The caller releases it. May be NULL. */
static struct kt_module *module_of(struct kt_vk_device *device,
                                   const VkPipelineShaderStageCreateInfo *stage)
{
    const VkShaderModuleCreateInfo *code =
        kt_vk_chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *cached = kt_vk_chain_find(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    struct kt_module *module = NULL;

    if (stage->module) {
        module = kt_map_get(&device->modules, KT_VK_KEY(stage->module));
    } else if (code) {
        return kt_module_create(code->pCode, code->codeSize);
    } else if (cached && cached->identifierSize) {
        module = kt_map_get(&device->identified_modules,
                            key_of(cached->pIdentifier, cached->identifierSize));
        /* An identifier reads as damaged SPIR-V, whose hash still tells it from the others. */
        if (!module)
            return kt_module_create(cached->pIdentifier, cached->identifierSize);
    }
    if (module)
        module->references++;
    return module;
}

static struct kt_shader *make_shader(struct kt_module *module, const char *entry_point,
                                     const VkSpecializationInfo *constants)
{
    struct kt_shader_source source = {module, entry_point};
    if (constants) {
        source.constants = (const struct kt_constant *)constants->pMapEntries;
        source.constant_count = constants->mapEntryCount;
        source.constant_data = constants->pData;
        source.constant_bytes = constants->dataSize;
    }
    struct kt_shader *shader = kt_shader_create(&source);
    kt_module_release(module);
    return shader;
}

static struct kt_shader *shader_of(struct kt_vk_device *device,
                                   const VkPipelineShaderStageCreateInfo *stage)
{
    const VkDebugUtilsObjectNameInfoEXT *name =
        kt_vk_chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    struct kt_shader *shader =
        make_shader(module_of(device, stage), stage->pName, stage->pSpecializationInfo);
    if (name)
        kt_shader_set_name(shader, name->pObjectName);
    return shader;
}

/* Takes over the shader, which is NULL if memory ran out. */
static void add(struct kt_map *map, uint64_t key, struct kt_shader *shader,
                VkShaderStageFlagBits stage)
{
    struct kt_vk_pipeline *pipeline = shader ? kt_vk_allocate(sizeof *pipeline) : NULL;
    if (!pipeline) {
        kt_shader_release(shader);
        return;
    }
    pipeline->references = 1;
    pipeline->shader = shader;
    pipeline->hash = kt_shader_hash(shader);
    pipeline->stage = stage;
    memcpy(pipeline->local_size, shader->local_size, sizeof pipeline->local_size);
    if (!kt_map_put(map, key, pipeline)) {
        drop_pipeline(pipeline);
        kt_note_no_memory();
    }
}

int kt_vk_stage_rank(VkShaderStageFlagBits stage)
{
    if (stage & (VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_RAYGEN_BIT_KHR))
        return 3;
    if (stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_MESH_BIT_NV))
        return 2;
    return stage != 0;
}

/* A pipeline's own stages, and the libraries that it links. */
struct parts {
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    const VkPipelineLibraryCreateInfoKHR *libraries; /* May be NULL. */
};

static void add_pipeline(struct kt_vk_device *device, VkPipeline handle, struct parts parts)
{
    KT_KEEP_ERRNO;
    const VkPipelineShaderStageCreateInfo *own = NULL;
    const struct kt_vk_pipeline *linked = NULL;
    VkShaderStageFlagBits stage = 0;

    for (uint32_t i = 0; parts.stages && i < parts.stage_count; i++) {
        if (kt_vk_stage_rank(parts.stages[i].stage) > kt_vk_stage_rank(stage)) {
            own = &parts.stages[i];
            stage = own->stage;
        }
    }
    for (uint32_t i = 0; parts.libraries && i < parts.libraries->libraryCount; i++) {
        const struct kt_vk_pipeline *library =
            kt_map_get(&device->pipelines, KT_VK_KEY(parts.libraries->pLibraries[i]));
        if (library && kt_vk_stage_rank(library->stage) > kt_vk_stage_rank(stage)) {
            linked = library;
            stage = library->stage;
        }
    }
    if (linked || own)
        add(&device->pipelines, KT_VK_KEY(handle),
            linked ? kt_shader_copy(linked->shader) : shader_of(device, own), stage);
}

void kt_vk_compute_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                                const VkComputePipelineCreateInfo *info)
{
    add_pipeline(device, handle, (struct parts){&info->stage, 1});
}

void kt_vk_graphics_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                                 const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries =
        kt_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *subset =
        kt_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);

    /* Where the pipeline describes no shaders of its own, pStages may point anywhere. */
    bool is_whole = !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
                    !(libraries && libraries->libraryCount);
    bool has_stages =
        subset ? subset->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
               : is_whole;
    add_pipeline(device, handle,
                 (struct parts){has_stages ? info->pStages : NULL, info->stageCount, libraries});
}

void kt_vk_ray_pipeline_add(struct kt_vk_device *device, VkPipeline handle,
                            const VkRayTracingPipelineCreateInfoKHR *info)
{
    add_pipeline(device, handle,
                 (struct parts){info->pStages, info->stageCount, info->pLibraryInfo});
}

void kt_vk_shader_object_add(struct kt_vk_device *device, VkShaderEXT handle,
                             const VkShaderCreateInfoEXT *info)
{
    KT_KEEP_ERRNO;
    /* A driver's own binary reads as damaged SPIR-V too. */
    bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    struct kt_shader *shader =
        make_shader(kt_module_create(info->pCode, info->codeSize), is_spirv ? info->pName : NULL,
                    is_spirv ? info->pSpecializationInfo : NULL);
    add(&device->shader_objects, KT_VK_KEY(handle), shader, info->stage);
}

struct kt_vk_pipeline *kt_vk_pipeline_find(struct kt_vk_device *device, uint64_t handle)
{
    struct kt_vk_pipeline *pipeline = kt_map_get(&device->pipelines, handle);
    return pipeline ? pipeline : kt_map_get(&device->shader_objects, handle);
}

struct kt_vk_pipeline_name kt_vk_pipeline_name(const struct kt_vk_pipeline *pipeline)
{
    struct kt_vk_pipeline_name name = {0};
    if (!pipeline)
        return name;

    kt_naming_lock();
    const char *given = kt_shader_debug_name(pipeline->shader);
    const char *text = given ? given : kt_shader_code_name(pipeline->shader);
    /* The hash starts the name of the module's saved file. It is 0 where no code was given. */
    uint32_t code = (uint32_t)(pipeline->shader->module->spirv.hashes[KT_SPIRV_WHOLE] >> 32);
    name.is_given = given;
    name.build = given ? 0 : (uint32_t)(pipeline->hash >> 32);
    if (text)
        strncpy(name.text, text, sizeof name.text - 1);
    else
        snprintf(name.text, sizeof name.text, "shader #%08" PRIx32, code ? code : name.build);
    kt_naming_unlock();
    return name;
}

static bool is_pipeline(VkObjectType type)
{
    return type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_EXT;
}

static struct kt_map *pipelines_of(struct kt_vk_device *device, VkObjectType type)
{
    return type == VK_OBJECT_TYPE_PIPELINE ? &device->pipelines : &device->shader_objects;
}

void kt_vk_object_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                       const char *name)
{
    KT_KEEP_ERRNO;
    struct kt_vk_pipeline *pipeline =
        is_pipeline(type) ? kt_map_get(pipelines_of(device, type), handle) : NULL;

    if (pipeline)
        kt_shader_set_name(pipeline->shader, name);
    else if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        kt_module_set_name(kt_map_get(&device->modules, handle), name);
    device->pipeline_changes += pipeline || type == VK_OBJECT_TYPE_SHADER_MODULE;
}

void kt_vk_object_forget(struct kt_vk_device *device, VkObjectType type, uint64_t handle)
{
    KT_KEEP_ERRNO;
    device->pipeline_changes += is_pipeline(type);
    if (is_pipeline(type))
        drop_pipeline(kt_map_remove(pipelines_of(device, type), handle));
    else if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        drop_module(kt_map_remove(&device->modules, handle));
}

void kt_vk_pipelines_close(struct kt_vk_device *device)
{
    kt_map_free_all(&device->pipelines, drop_pipeline);
    kt_map_free_all(&device->shader_objects, drop_pipeline);
    kt_map_free_all(&device->modules, drop_module);
    kt_map_free_all(&device->identified_modules, drop_module);
}
