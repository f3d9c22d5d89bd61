#include "backend/cuda/context.h"

#include "base/map.h"
#include "core/live/record.h"
#include "core/model/notes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
static struct kt_map by_handle;
_Atomic(struct kt_cuda_context *) kt_cuda_contexts;
static KT_THREAD_LOCAL struct kt_cuda_context *last_used;

static uint32_t attribute_of(CUdevice device, int attribute)
{
    int value;
    return KT_CALL(cuDeviceGetAttribute, &value, attribute, device) && value > 0 ? (uint32_t)value
                                                                                 : 0;
}

static bool describe_device(struct kt_cuda_context *context)
{
    char name[256], driver[32];
    CUdevice device;
    int version;

    if (!KT_CALL(cuCtxGetDevice, &device))
        return false;
    if (!KT_CALL(cuDeviceGetName, name, sizeof name, device))
        snprintf(name, sizeof name, "CUDA device %d", device);
    bool has_version = KT_CALL(cuDriverGetVersion, &version);
    if (has_version)
        snprintf(driver, sizeof driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);

    double memory_khz = attribute_of(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    double bus_bits = attribute_of(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    context->device = kt_device_get(
        (uint64_t)device,
        &(struct kt_device){
            .api = KT_API_CUDA,
            .name = name,
            .driver = has_version ? driver : NULL,
            .multiprocessors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            /* Memory moves data on both edges of its clock. */
            .peak_gbps = 2 * memory_khz * bus_bits / 8 / 1e6,
        });
    context->warp_threads = attribute_of(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    context->multiprocessor_threads =
        attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    return true;
}

static struct kt_cuda_context *reuse_or_allocate(void)
{
    struct kt_cuda_context *context = kt_cuda_contexts;
    while (context && context->handle)
        context = context->next;
    if (context)
        return context;

    context = aligned_alloc(_Alignof(struct kt_cuda_context), sizeof *context);
    if (!context)
        return NULL;
    memset(context, 0, sizeof *context);
    pthread_mutex_init(&context->lock, NULL);
    context->next = kt_cuda_contexts;
    kt_cuda_contexts = context;
    return context;
}

static void prepare_timers(struct kt_cuda_context *context)
{
    const struct kt_calibration *timers = &context->timers;

    kt_gates_prepare(&context->gates);
    kt_calibrate(&context->timers, &context->gates);
    context->timing_cost_ns = (float)(timers->host_cost_ns + timers->gpu_cost_ns[KT_TIMER_GATED]);
    if (context->gates.usable)
        kt_device_set_timer(context->device, "gated event pairs",
                            timers->offset_ns[KT_TIMER_GATED]);
    else
        kt_device_set_timer(context->device, "event pairs", timers->offset_ns[KT_TIMER_OPEN]);
}

static struct kt_cuda_context *make_context(CUcontext handle)
{
    uint64_t started_ns = kt_now_ns();
    struct kt_cuda_context *context = reuse_or_allocate();
    struct kt_context_guard guard;

    if (!context || !kt_context_guard_begin(&guard, handle))
        return NULL;
    bool described = describe_device(context);
    if (described)
        prepare_timers(context);
    kt_context_guard_end(&guard);
    kt_budget_charge_fixed((double)(kt_now_ns() - started_ns));
    if (!described)
        return NULL;

    context->handle = handle;
    if (kt_map_put(&by_handle, (uintptr_t)handle, context))
        return context;
    context->handle = NULL;
    return NULL;
}

struct kt_cuda_context *kt_cuda_context_find(CUcontext handle)
{
    return kt_map_get(&by_handle, (uintptr_t)handle);
}

KT_APART struct kt_cuda_context *kt_cuda_context_get(CUcontext handle)
{
    struct kt_cuda_context *context = kt_cuda_context_find(handle);
    if (context || !handle)
        return context;

    pthread_mutex_lock(&making);
    context = kt_cuda_context_find(handle);
    /* Two attempts, since a launch that finds no context cannot even be counted. */
    for (int attempt = 0; !context && attempt < 2; attempt++)
        context = make_context(handle);
    pthread_mutex_unlock(&making);
    if (context)
        return context;

    kt_warn_if_no_report("could not set up in a CUDA context");
    kt_note("cuda-no-context", "ktrace could not set itself up in a CUDA context, so launches "
                               "there are missing from the counts.");
    return NULL;
}

bool kt_target_find(struct kt_target *target, CUstream stream)
{
    int capture;
    CUcontext handle = NULL;

    target->unreadable =
        !KT_CALL(cuStreamIsCapturing, stream, &capture) ||
        (capture == CU_STREAM_CAPTURE_STATUS_NONE && !KT_CALL(cuStreamGetCtx, stream, &handle));
    if (target->unreadable || capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    if (!last_used || last_used->handle != handle)
        last_used = kt_cuda_context_get(handle);
    if (!last_used || !handle)
        return false;
    target->context = last_used;
    target->stream = stream;
    target->key = kt_stream_key(handle, stream);
    target->lane =
        &target->context->lanes[((target->key * UINT64_C(0x9e3779b97f4a7c15)) >> 40) % KT_LANES];
    return true;
}

void kt_target_missed(const struct kt_target *target, CUresult result)
{
    if (!target->unreadable || result != CUDA_SUCCESS)
        return;
    kt_warn_if_no_report("the CUDA driver would not describe a stream");
    kt_note_count("cuda-unseen", 1,
                  "Launches not counted because the driver would not describe their stream");
}

uint64_t kt_event_host_ns(struct kt_cuda_context *context, CUevent event)
{
    double after_ns;
    if (!context->anchor || kt_elapsed_ns(&after_ns, context->anchor, event) != CUDA_SUCCESS)
        return 0;
    return (uint64_t)(context->anchor_ns + after_ns);
}

void kt_cuda_context_unlist(struct kt_cuda_context *context)
{
    kt_map_remove(&by_handle, (uintptr_t)context->handle);
    context->life++;
}

void kt_cuda_contexts_forget(void)
{
    pthread_mutex_init(&making, NULL);
    memset(&by_handle, 0, sizeof by_handle);
    kt_cuda_contexts = last_used = NULL;
}
