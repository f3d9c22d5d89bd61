/* A Vulkan layer that counts the work that a program runs. It adds no commands and times
 * nothing, so it can referee a profiler.
 *
 *   VK_LAYER_PATH=build/bench/referee VK_INSTANCE_LAYERS=VK_LAYER_KTRACE_count \
 *       COUNT_LAYER_OUT=counts.tsv ./app
 *
 * At exit it appends a line for each compute shader, and for all passes, draws, copies, fills and
 * ray commands: the count, the kind, and a shader's debug name after a hash of its code, entry
 * point and specialization. Records are never freed, which suits short runs. It does not see
 * device-generated commands or conditional rendering. */
#pragma once

#include "counted.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#ifndef VK_EXT_shader_object
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t flags, stage, nextStage, codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;
typedef VkResult (*PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
                                           const VkAllocationCallbacks *, VkShaderEXT *);
typedef void (*PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                        const VkShaderEXT *);
#endif

#define DEVICE_HOOKS(X)           \
    X(GetDeviceProcAddr)          \
    X(CreateShaderModule)         \
    X(CreateComputePipelines)     \
    X(CreateShadersEXT)           \
    X(SetDebugUtilsObjectNameEXT) \
    X(BeginCommandBuffer)         \
    X(CmdBindPipeline)            \
    X(CmdBindShadersEXT)          \
    X(CmdBeginRendering)          \
    X(CmdBeginRenderingKHR)       \
    X(CmdExecuteCommands)         \
    X(QueueSubmit)                \
    X(QueueSubmit2)               \
    X(QueueSubmit2KHR)

#define DECLARE_HOOK(name) __typeof__(*(PFN_vk##name)0) hook_##name;
#define DECLARE_COUNTED(name, work, ...) void hook_##name(VkCommandBuffer, __VA_ARGS__);
DEVICE_HOOKS(DECLARE_HOOK)
COUNTED_COMMANDS(DECLARE_COUNTED)

/* The next layer's functions. */
#define AS_POINTER(name) __typeof__(hook_##name) *(name);
#define COUNTED_AS_POINTER(name, ...) AS_POINTER(name)
struct device {
    DEVICE_HOOKS(AS_POINTER)
    COUNTED_COMMANDS(COUNTED_AS_POINTER)
};

enum work { PASS, DRAW, COPY, FILL, RAYS, DISPATCH };

/* The runs of one compute shader, or of all work of another kind. */
struct tally {
    struct tally *next;
    uint64_t hash;
    char *name;
    _Atomic uint64_t runs;
};
extern struct tally totals[DISPATCH];

/* One table, for any thread, maps handles to records. A reused handle replaces the old record. */
enum kind { INSTANCE, DEVICE, MODULE, PIPELINE, SHADER_OBJECT, COMMANDS };
void remember(enum kind kind, const void *handle, void *record);
void *recall(enum kind kind, const void *handle);

/* The loader starts each dispatchable object with a pointer that its relatives share. */
#define FAMILY(handle) (*(void **)(handle))
#define NEXT(handle) ((struct device *)recall(DEVICE, FAMILY(handle)))

/* Aborts on NULL: a referee with missing records would mislead. */
void *must(void *allocated);

#define HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);

const void *find_in_chain(const void *chain, VkStructureType type);
