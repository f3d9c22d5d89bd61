/* Defines a hook once for all three routes in: by linking, by dlsym and by cuGetProcAddress. */
#pragma once

#include "backend/cuda/waits.h"
#include "interpose/cuda/hook_table.h"
#include "interpose/next_dlsym.h"

/* Set inside a hook, since another library's may lead back into ours. */
extern KT_THREAD_LOCAL bool kt_inside_cuda_hook;

/* What the caller would call without ktrace, or NULL. Sets `next` if ktrace should watch it. */
void *kt_hook_find_next(struct kt_hook *hook, const void *caller);

/* The function that answers a look-up of a name like the driver's; NULL for the usual one. */
kt_dlsym_function *kt_dlsym_for_cuda(void *library, const char *symbol, const void *caller,
                                     bool deepbind);

/* If the error is for a fault, this returns once a report holds it: the program may abort next. */
KT_RARE void kt_hook_failed(CUresult result);

#define KT_UNPACK(...) __VA_ARGS__

/* Gives the result of the driver's call, and its errno, after telling the backend of a success. */
#define KT_THEN(call, on_success)   \
    __extension__({                 \
        CUresult result = call;     \
        KT_KEEP_ERRNO;              \
        if (result == CUDA_SUCCESS) \
            (on_success);           \
        result;                     \
    })

/* `shell` is an expression that calls `real` with the parameters, and gives the result. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define KT_HOOK(name, parameters, arguments, shell)                                              \
    static inline __attribute__((always_inline))                                                 \
    CUresult through_##name(__typeof__(kt_driver.name) real, KT_UNPACK parameters){KT_HOOK_BODY( \
        real arguments, shell)} KT_HOOK_ROUTES(name, parameters, real arguments,                 \
                                               through_##name(real, KT_UNPACK arguments))

/* For a call that can take long enough to leave the GPU idle: an allocation, a load, a compile. */
#define KT_SLOW_HOOK(name, parameters, arguments, shell)   \
    KT_HOOK(name, parameters, arguments, __extension__({   \
                uint64_t called_ns = kt_now_ns();          \
                CUresult slow_result = shell;              \
                kt_driver_call_returned(#name, called_ns); \
                slow_result;                               \
            }))

#define KT_HOOK_WITHOUT_PARAMETERS(name, shell)               \
    static inline __attribute__((always_inline))              \
    CUresult through_##name(__typeof__(kt_driver.name) real){ \
        KT_HOOK_BODY(real(), shell)} KT_HOOK_ROUTES(name, (void), real(), through_##name(real))

#define KT_HOOK_BODY(plain_call, shell) \
    if (kt_inside_cuda_hook)            \
        return plain_call;              \
    kt_inside_cuda_hook = true;         \
    CUresult hook_result = shell;       \
    if (hook_result != CUDA_SUCCESS)    \
        kt_hook_failed(hook_result);    \
    kt_inside_cuda_hook = false;        \
    return hook_result;

/* The linker gathers the section into one table, so that no list has to repeat the names. */
#define KT_HOOK_ROUTES(name, parameters, plain_call, call)                                         \
    KT_EXPORT CUresult name parameters;                                                            \
    static CUresult handed_out_##name parameters                                                   \
    {                                                                                              \
        __typeof__(kt_driver.name) real = kt_driver.name;                                          \
        return call;                                                                               \
    }                                                                                              \
    static struct kt_hook hook_##name = {#name, (void *const *)&kt_driver.name, (void *)name,      \
                                         (void *)handed_out_##name};                               \
    __attribute__((used, section("kt_cuda_hooks"))) static struct kt_hook *entry_##name =          \
        &hook_##name;                                                                              \
    CUresult name parameters                                                                       \
    {                                                                                              \
        __typeof__(kt_driver.name) real = (__typeof__(real))atomic_load(&hook_##name.next);        \
        if (__builtin_expect(!real, false)) {                                                      \
            real = (__typeof__(real))kt_hook_find_next(&hook_##name, __builtin_return_address(0)); \
            if (!real || (void *)real != hook_##name.next)                                         \
                return real ? plain_call : CUDA_ERROR_NOT_INITIALIZED;                             \
        }                                                                                          \
        return call;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
