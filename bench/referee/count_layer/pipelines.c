/* What each pipeline is, and the report. */
#include "layer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic(struct pipeline *) pipelines;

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

static uint64_t hash_stage(const VkPipelineShaderStageCreateInfo *stage)
{
    const void *code = find_in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    uint64_t hash = code ? hash_code(code) : *(uint64_t *)must(recall(MODULE, stage->module));
    hash = hash_bytes(hash, stage->pName, strlen(stage->pName));

    const VkSpecializationInfo *constants = stage->pSpecializationInfo;
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *constant = &constants->pMapEntries[i];
        hash = hash_bytes(hash, &constant->constantID, sizeof constant->constantID);
        hash = hash_bytes(hash, (const char *)constants->pData + constant->offset, constant->size);
    }
    return hash;
}

VkResult hook_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos,
                                     const VkAllocationCallbacks *allocator, VkPipeline *handles)
{
    VkResult result =
        NEXT(device)->CreateComputePipelines(device, cache, count, infos, allocator, handles);
    for (uint32_t i = 0; i < count; i++) {
        if (!handles[i])
            continue;
        struct pipeline *pipeline = must(calloc(1, sizeof *pipeline));
        pipeline->hash = hash_stage(&infos[i].stage);
        pipeline->next = atomic_exchange(&pipelines, pipeline);
        remember(PIPELINE, handles[i], pipeline);
    }
    return result;
}

VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct pipeline *pipeline = recall(PIPELINE, (void *)info->objectHandle);
    if (info->objectType == VK_OBJECT_TYPE_PIPELINE && pipeline && info->pObjectName) {
        free(pipeline->name);
        pipeline->name = must(strdup(info->pObjectName));
    }
    PFN_vkSetDebugUtilsObjectNameEXT next = NEXT(device)->SetDebugUtilsObjectNameEXT;
    /* libplacebo makes this call with the extension off, when there is none to pass it to. */
    return next ? next(device, info) : VK_SUCCESS;
}

__attribute__((destructor)) static void write_report(void)
{
    const char *path = getenv("COUNT_LAYER_OUT");
    FILE *out = path ? fopen(path, "a") : stderr;
    if (!out) {
        perror(path);
        return;
    }
    for (const struct pipeline *pipeline = pipelines; pipeline; pipeline = pipeline->next)
        if (pipeline->dispatches)
            fprintf(out, "%" PRIu64 "\t%016" PRIx64 "\t%s\n", (uint64_t)pipeline->dispatches,
                    pipeline->hash, pipeline->name ? pipeline->name : "");
    if (path)
        fclose(out);
}
