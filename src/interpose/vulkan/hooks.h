/* The layer's hooks, in one table for each list in backend/vulkan/objects/calls.h. */
#pragma once

#include "backend/vulkan/objects/calls.h"

/* A table ends with a NULL name. */
struct kt_vk_hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* _Generic makes the compiler check the hook's type. */
#define KT_VK_HOOK(name) \
    {"vk" #name, (PFN_vkVoidFunction) _Generic(hook_##name, PFN_vk##name : hook_##name)},
#define KT_VK_ALIASED_HOOK(name) \
    KT_VK_HOOK(name){"vk" #name "KHR", (PFN_vkVoidFunction)hook_##name},
#define KT_VK_HOOK_TABLE(list)               \
    {                                        \
        list(KT_VK_HOOK, KT_VK_ALIASED_HOOK) \
        {                                    \
            NULL                             \
        }                                    \
    }

extern const struct kt_vk_hook kt_vk_device_hooks[], kt_vk_resource_hooks[], kt_vk_queue_hooks[],
    kt_vk_command_hooks[], kt_vk_pass_hooks[], kt_vk_operation_hooks[], kt_vk_work_hooks[];
