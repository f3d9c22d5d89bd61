/* Defines the hook of a command that needs only a statement before it, or after it. */
#pragma once

#include "backend/vulkan/record/buffers.h"
#include "interpose/vulkan/hooks.h"

/* Each takes the types of the parameters that follow the command buffer, and calls them a, b... */
#define KT_PARAMETERS_0(none)
#define KT_PARAMETERS_1(A) , A a
#define KT_PARAMETERS_2(A, B) , A a, B b
#define KT_PARAMETERS_3(A, B, C) , A a, B b, C c
#define KT_PARAMETERS_4(A, B, C, D) , A a, B b, C c, D d
#define KT_PARAMETERS_5(A, B, C, D, E) , A a, B b, C c, D d, E e
#define KT_PARAMETERS_6(A, B, C, D, E, F) , A a, B b, C c, D d, E e, F f
#define KT_PARAMETERS_7(A, B, C, D, E, F, G) , A a, B b, C c, D d, E e, F f, G g
#define KT_PARAMETERS_10(A, B, C, D, E, F, G, H, I, J) \
    , A a, B b, C c, D d, E e, F f, G g, H h, I i, J j
#define KT_ARGUMENTS_0
#define KT_ARGUMENTS_1 , a
#define KT_ARGUMENTS_2 , a, b
#define KT_ARGUMENTS_3 , a, b, c
#define KT_ARGUMENTS_4 , a, b, c, d
#define KT_ARGUMENTS_5 , a, b, c, d, e
#define KT_ARGUMENTS_6 , a, b, c, d, e, f
#define KT_ARGUMENTS_7 , a, b, c, d, e, f, g
#define KT_ARGUMENTS_10 , a, b, c, d, e, f, g, h, i, j

/* The statements may use `buffer`, which may be NULL. */
#define KT_VK_COMMAND_NAMED(function, name, before, after, count, ...)              \
    static void function(VkCommandBuffer handle KT_PARAMETERS_##count(__VA_ARGS__)) \
    {                                                                               \
        struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);                      \
        before;                                                                     \
        kt_vk_next(buffer, handle)->name(handle KT_ARGUMENTS_##count);              \
        after;                                                                      \
    }
#define KT_VK_COMMAND(name, ...) KT_VK_COMMAND_NAMED(hook_##name, name, __VA_ARGS__)

/* For a command that comes in thousands. In the buffer that the thread used last, the hook calls
 * nothing and so saves no registers. */
#define KT_VK_QUICK_COMMAND(name, before, count, ...)                                            \
    KT_APART KT_VK_COMMAND_NAMED(look_up_##name, name, before, , count, __VA_ARGS__) static void \
        hook_##name(VkCommandBuffer handle KT_PARAMETERS_##count(__VA_ARGS__))                   \
    {                                                                                            \
        struct kt_vk_buffer *buffer = kt_vk_buffer_if_last(handle);                              \
        if (buffer) {                                                                            \
            before;                                                                              \
            buffer->device->next.name(handle KT_ARGUMENTS_##count);                              \
        } else {                                                                                 \
            look_up_##name(handle KT_ARGUMENTS_##count);                                         \
        }                                                                                        \
    }
