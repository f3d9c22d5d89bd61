/* What each compute shader is, and the report. */
#include "layer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tally totals[DISPATCH];
static _Atomic(struct tally *) shaders;

static uint64_t hash_code(const VkShaderModuleCreateInfo *info)
{
    return hash_bytes(HASH_START, info->pCode, info->codeSize);
}

VkResult hook_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
    VkResult result = NEXT(device)->CreateShaderModule(device, info, allocator, module);
    if (result == VK_SUCCESS) {
        uint64_t *hash = must(malloc(sizeof *hash));
        *hash = hash_code(info);
        remember(MODULE, *module, hash);
    }
    return result;
}

static struct tally *add_shader(uint64_t hash, const char *entry_point,
                                const VkSpecializationInfo *constants)
{
    hash = hash_bytes(hash, entry_point, entry_point ? strlen(entry_point) : 0);
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *constant = &constants->pMapEntries[i];
        hash = hash_bytes(hash, &constant->constantID, sizeof constant->constantID);
        hash = hash_bytes(hash, (const char *)constants->pData + constant->offset, constant->size);
    }
    struct tally *shader = must(calloc(1, sizeof *shader));
    shader->hash = hash;
    shader->next = atomic_exchange(&shaders, shader);
    return shader;
}

static struct tally *add_stage(const VkPipelineShaderStageCreateInfo *stage)
{
    const void *code = find_in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    uint64_t hash = code ? hash_code(code) : *(uint64_t *)must(recall(MODULE, stage->module));
    return add_shader(hash, stage->pName, stage->pSpecializationInfo);
}

VkResult hook_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos,
                                     const VkAllocationCallbacks *allocator, VkPipeline *handles)
{
    VkResult result =
        NEXT(device)->CreateComputePipelines(device, cache, count, infos, allocator, handles);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i])
            remember(PIPELINE, handles[i], add_stage(&infos[i].stage));
    return result;
}

VkResult hook_CreateShadersEXT(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const VkAllocationCallbacks *allocator, VkShaderEXT *handles)
{
    VkResult result = NEXT(device)->CreateShadersEXT(device, count, infos, allocator, handles);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i])
            remember(SHADER_OBJECT, handles[i],
                     add_shader(hash_bytes(HASH_START, infos[i].pCode, infos[i].codeSize),
                                infos[i].pName, infos[i].pSpecializationInfo));
    return result;
}

VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    bool is_pipeline = info->objectType == VK_OBJECT_TYPE_PIPELINE;
    struct tally *shader =
        recall(is_pipeline ? PIPELINE : SHADER_OBJECT, (void *)info->objectHandle);
    if ((is_pipeline || info->objectType == VK_OBJECT_TYPE_SHADER_EXT) && shader &&
        info->pObjectName) {
        free(shader->name);
        shader->name = must(strdup(info->pObjectName));
    }
    PFN_vkSetDebugUtilsObjectNameEXT next = NEXT(device)->SetDebugUtilsObjectNameEXT;
    /* libplacebo makes this call with the extension off, when there is none to pass it to. */
    return next ? next(device, info) : VK_SUCCESS;
}

__attribute__((destructor)) static void write_report(void)
{
    static const char *const kinds[DISPATCH] = {"pass", "draw", "copy", "fill", "rays"};
    const char *path = getenv("COUNT_LAYER_OUT");
    FILE *out = path ? fopen(path, "a") : stderr;
    if (!out) {
        perror(path);
        return;
    }
    for (size_t work = 0; work < DISPATCH; work++)
        if (totals[work].runs)
            fprintf(out, "%" PRIu64 "\t%s\t\n", (uint64_t)totals[work].runs, kinds[work]);
    for (const struct tally *shader = shaders; shader; shader = shader->next)
        if (shader->runs)
            fprintf(out, "%" PRIu64 "\tdispatch\t%016" PRIx64 " %s\n", (uint64_t)shader->runs,
                    shader->hash, shader->name ? shader->name : "");
    if (path)
        fclose(out);
}
