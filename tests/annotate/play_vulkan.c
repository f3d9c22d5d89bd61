/* Commands for shaders. Modules and pipelines are kept in numbered slots. A library that a script
 * opens has `const void *code(int index, size_t *bytes)`, and functions that call their argument.
 */
#include "gpu.h"
#include "play.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 16, MOST_CONSTANTS = 8, HEADER_BYTES = 20 };

static struct gpu gpu;
static struct gpu_buffer buffer;
static VkDescriptorSet set;
static VkShaderModule modules[SLOTS];
static VkPipeline pipelines[SLOTS];
static void *library;
static char **current_words;

static void create_module(long slot, const void *code, size_t bytes)
{
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes,
                                     .pCode = code};
    GPU_CHECK(vkCreateShaderModule(gpu.device, &info, NULL, &modules[slot]));
}

/* "module SLOT FILE" */
static void module_from_file(char **words)
{
    enum { MOST_BYTES = 1 << 16 };
    FILE *file = fopen(words[2], "rb");
    void *code = malloc(MOST_BYTES);
    if (!file || !code)
        exit(2);
    create_module(number(words[1]), code, fread(code, 1, MOST_BYTES, file));
    free(code);
    fclose(file);
}

/* "embedded SLOT INDEX [patched]". The patch repeats the first capability. */
static void module_from_library(char **words)
{
    const char *(*code_of)(int, size_t *) = dlsym(library, "code");
    size_t bytes;
    const char *code = code_of((int)number(words[2]), &bytes);
    char *patched = malloc(bytes + 8);
    if (!patched)
        exit(2);
    memcpy(patched, code, HEADER_BYTES + 8);
    memcpy(patched + HEADER_BYTES + 8, code + HEADER_BYTES, bytes - HEADER_BYTES);
    create_module(number(words[1]), words[3] ? patched : code, words[3] ? bytes + 8 : bytes);
    free(patched);
}

/* "pipeline SLOT MODULE ENTRY [ID=BITS...]" */
static void create_pipeline(void)
{
    char **words = current_words;
    VkSpecializationMapEntry entries[MOST_CONSTANTS];
    uint32_t values[MOST_CONSTANTS], count = 0;

    for (char **word = words + 4; *word; word++, count++) {
        entries[count] = (VkSpecializationMapEntry){(uint32_t)number(*word), 4 * count, 4};
        values[count] = (uint32_t)number(strchr(*word, '=') + 1);
    }
    VkSpecializationInfo constants = {count, entries, sizeof values, values};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = modules[number(words[2])],
                  .pName = words[3], .pSpecializationInfo = &constants},
        .layout = gpu.layout};
    VkPipeline *pipeline = &pipelines[number(words[1])];
    gpu_kernel_destroy(&gpu, *pipeline);
    GPU_CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, pipeline));
}

static void set_name(VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          type, handle, name};
    /* Mesa 22 removes the name, and then reports that it could not copy NULL. */
    VkResult result = gpu.set_name(gpu.device, &info);
    gpu_check(name ? result : VK_SUCCESS, "vkSetDebugUtilsObjectNameEXT");
}

/* "dispatch SLOT[:GROUPS]...", with no barrier between them. "record-only" submits nothing. */
static void dispatch(void)
{
    gpu_begin(&gpu);
    for (char **word = current_words + 1; *word; word++) {
        const char *groups = strchr(*word, ':');
        gpu_dispatch(&gpu, &(struct gpu_dispatch){pipelines[number(*word)],
                                                  set,
                                                  {groups ? (uint32_t)number(groups + 1) : 1}});
    }
    gpu_end(&gpu);
    if (strcmp(current_words[0], "record-only") != 0)
        gpu_submit(&gpu);
}

/* "label NAME SLOT": one dispatch in a label. */
static void dispatch_in_label(char **words)
{
    gpu_begin(&gpu);
    gpu_push_label(&gpu, words[1]);
    gpu_dispatch(&gpu, &(struct gpu_dispatch){pipelines[number(words[2])], set, {1}});
    gpu_pop_label(&gpu);
    gpu_end(&gpu);
    gpu_submit(&gpu);
}

bool play_vulkan(char **words)
{
    if (!gpu.device) {
        gpu_open(&gpu);
        buffer = gpu_buffer_create(&gpu, 4096);
        set = gpu_bind(&gpu, &buffer, 1);
    }
    /* "from FUNCTION pipeline ..." and "from FUNCTION dispatch ..." go through the library. */
    void (*caller)(void (*)(void)) = IS("from") ? dlsym(library, words[1]) : NULL;
    current_words = words += caller ? 2 : 0;

    if (IS("open"))
        return (library = dlopen(words[1], RTLD_NOW));
    if (IS("close"))
        return dlclose(library) == 0;
    if (caller)
        caller(IS("pipeline") ? create_pipeline : dispatch);
    else if (IS("module"))
        module_from_file(words);
    else if (IS("embedded"))
        module_from_library(words);
    else if (IS("pipeline"))
        create_pipeline();
    else if (IS("name"))
        set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[number(words[1])], words[2]);
    else if (IS("name-module"))
        set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)modules[number(words[1])], words[2]);
    else if (IS("dispatch") || IS("record-only"))
        dispatch();
    else if (IS("label"))
        dispatch_in_label(words);
    else
        return false;
    return true;
}

void close_vulkan(void)
{
    if (!gpu.device)
        return;
    for (int slot = 0; slot < SLOTS; slot++) {
        gpu_kernel_destroy(&gpu, pipelines[slot]);
        vkDestroyShaderModule(gpu.device, modules[slot], NULL);
    }
    gpu_buffer_destroy(&gpu, buffer);
    gpu_close(&gpu);
}
