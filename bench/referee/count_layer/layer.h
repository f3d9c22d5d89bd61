/* A Vulkan layer that counts the dispatches that a program runs. It adds no commands and times
 * nothing, so it can referee a profiler.
 *
 *   VK_LAYER_PATH=build/bench/referee VK_INSTANCE_LAYERS=VK_LAYER_KTRACE_count \
 *       COUNT_LAYER_OUT=counts.tsv ./app
 *
 * It appends a line for each pipeline at exit: dispatches, a hash of its code, entry point and
 * specialization, and its debug name. Records are never freed, which suits short runs. It does not
 * see shader objects, device-generated commands or conditional rendering. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#define DEVICE_HOOKS(X)           \
    X(GetDeviceProcAddr)          \
    X(CreateShaderModule)         \
    X(CreateComputePipelines)     \
    X(SetDebugUtilsObjectNameEXT) \
    X(BeginCommandBuffer)         \
    X(CmdBindPipeline)            \
    X(CmdDispatch)                \
    X(CmdDispatchBase)            \
    X(CmdDispatchBaseKHR)         \
    X(CmdDispatchIndirect)        \
    X(CmdExecuteCommands)         \
    X(QueueSubmit)                \
    X(QueueSubmit2)               \
    X(QueueSubmit2KHR)

#define DECLARE_HOOK(name) __typeof__(*(PFN_vk##name)0) hook_##name;
DEVICE_HOOKS(DECLARE_HOOK)

/* The next layer's functions. */
#define AS_POINTER(name) PFN_vk##name name;
struct device {
    DEVICE_HOOKS(AS_POINTER)
};

struct pipeline {
    struct pipeline *next;
    uint64_t hash;
    char *name;
    _Atomic uint64_t dispatches;
};

/* One table, for any thread, maps handles to records. A reused handle replaces the old record. */
enum kind { INSTANCE, DEVICE, MODULE, PIPELINE, COMMANDS };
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
