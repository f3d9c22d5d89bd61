#include "backend/cuda/function.h"
#include "backend/cuda/graph/replay.h"
#include "backend/cuda/launch.h"
#include "interpose/cuda/hook.h"

/* The driver's call, between the backend's two. */
#define LAUNCH(call, ...)                                                   \
    __extension__({                                                         \
        struct kt_launch launch;                                            \
        kt_launch_begin(&launch, &(struct kt_launch_request){__VA_ARGS__}); \
        CUresult result = call;                                             \
        kt_launch_end(&launch, result);                                     \
        result;                                                             \
    })

#define DIMS_PARAMETERS                                                                    \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
        unsigned block_z, unsigned shared_bytes
#define DIMS_ARGUMENTS grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes
#define DIMS .dims = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}

#define KERNEL_HOOK(name, meaning_of_0)                                                           \
    KT_HOOK(name,                                                                                 \
            (CUfunction function, DIMS_PARAMETERS, CUstream stream, void **params, void **extra), \
            (function, DIMS_ARGUMENTS, stream, params, extra),                                    \
            LAUNCH(real(function, DIMS_ARGUMENTS, stream, params, extra), function,               \
                   kt_stream_or(stream, meaning_of_0), DIMS))
KERNEL_HOOK(cuLaunchKernel, CU_STREAM_LEGACY)
KERNEL_HOOK(cuLaunchKernel_ptsz, CU_STREAM_PER_THREAD)

#define COOPERATIVE_HOOK(name, meaning_of_0)                                              \
    KT_HOOK(name, (CUfunction function, DIMS_PARAMETERS, CUstream stream, void **params), \
            (function, DIMS_ARGUMENTS, stream, params),                                   \
            LAUNCH(real(function, DIMS_ARGUMENTS, stream, params), function,              \
                   kt_stream_or(stream, meaning_of_0), DIMS))
COOPERATIVE_HOOK(cuLaunchCooperativeKernel, CU_STREAM_LEGACY)
COOPERATIVE_HOOK(cuLaunchCooperativeKernel_ptsz, CU_STREAM_PER_THREAD)

static bool overlaps_previous(const CUlaunchConfig *config)
{
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            return config->attrs[i].value.programmaticStreamSerializationAllowed;
    return false;
}

/* A NULL config is the driver's error to report, so it still goes through. */
#define CONFIG_HOOK(name, meaning_of_0)                                                       \
    KT_HOOK(name,                                                                             \
            (const CUlaunchConfig *config, CUfunction function, void **params, void **extra), \
            (config, function, params, extra),                                                \
            config ? LAUNCH(real(config, function, params, extra), function,                  \
                            kt_stream_or(config->hStream, meaning_of_0), KT_DIMS_OF(config),  \
                            overlaps_previous(config))                                        \
                   : real(config, function, params, extra))
CONFIG_HOOK(cuLaunchKernelEx, CU_STREAM_LEGACY)
CONFIG_HOOK(cuLaunchKernelEx_ptsz, CU_STREAM_PER_THREAD)

#define GRAPH_HOOK(name, meaning_of_0)                                             \
    KT_HOOK(name, (CUgraphExec executable, CUstream stream), (executable, stream), \
            kt_replay(&(struct kt_replay_request){real, executable, stream, meaning_of_0}))
GRAPH_HOOK(cuGraphLaunch, CU_STREAM_LEGACY)
GRAPH_HOOK(cuGraphLaunch_ptsz, CU_STREAM_PER_THREAD)

#define UPLOAD_HOOK(name, meaning_of_0)                                               \
    KT_HOOK(name, (CUgraphExec executable, CUstream stream), (executable, stream),    \
            (kt_replay_before_upload(executable, kt_stream_or(stream, meaning_of_0)), \
             real(executable, stream)))
UPLOAD_HOOK(cuGraphUpload, CU_STREAM_LEGACY)
UPLOAD_HOOK(cuGraphUpload_ptsz, CU_STREAM_PER_THREAD)

/* The oldest launch functions take their block size from an earlier call, so it stays unknown. */
KT_HOOK(cuLaunch, (CUfunction function), (function),
        LAUNCH(real(function), function, CU_STREAM_LEGACY, .dims.grid = {1, 1, 1}))
KT_HOOK(cuLaunchGrid, (CUfunction function, int width, int height), (function, width, height),
        LAUNCH(real(function, width, height), function, CU_STREAM_LEGACY,
               .dims.grid = {(uint32_t)width, (uint32_t)height, 1}))
KT_HOOK(cuLaunchGridAsync, (CUfunction function, int width, int height, CUstream stream),
        (function, width, height, stream),
        LAUNCH(real(function, width, height, stream), function,
               kt_stream_or(stream, CU_STREAM_LEGACY),
               .dims.grid = {(uint32_t)width, (uint32_t)height, 1}))

/* Its kernels wait for each other across devices, so no one stream's events could time them. */
static CUresult count_each_device(CUresult launched, const CUDA_LAUNCH_PARAMS *list,
                                  unsigned devices)
{
    for (unsigned i = 0; launched == CUDA_SUCCESS && i < devices; i++)
        LAUNCH(launched, list[i].function, list[i].hStream, KT_DIMS_OF(&list[i]),
               .count_only = true);
    return launched;
}

KT_HOOK(cuLaunchCooperativeKernelMultiDevice,
        (CUDA_LAUNCH_PARAMS * list, unsigned devices, unsigned flags), (list, devices, flags),
        count_each_device(real(list, devices, flags), list, devices))
