#include "backend/cuda/context.h"

#include "base/map.h"
#include "core/live/devices.h"
#include "core/model/notes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
static struct kt_map by_handle;
_Atomic(struct kt_cuda_context *) kt_cuda_contexts;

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
    context->multiprocessors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    context->device =
        kt_device_get((uint64_t)device, &(struct kt_device){
                                            .api = KT_API_CUDA,
                                            .name = name,
                                            .driver = has_version ? driver : NULL,
                                            .multiprocessors = context->multiprocessors,
                                            /* Memory moves data on both edges of its clock. */
                                            .peak_gbps = 2 * memory_khz * bus_bits / 8 / 1e6,
                                        });
    context->ordinal = device;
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

    context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    pthread_mutex_init(&context->idle_lock, NULL);
    pthread_mutex_init(&context->lifetime_lock, NULL);
    pthread_mutex_init(&context->timers.lock, NULL);
    pthread_mutex_init(&context->timers.events.lock, NULL);
    context->next = kt_cuda_contexts;
    kt_cuda_contexts = context;
    return context;
}

static struct kt_cuda_context *make_context(CUcontext handle)
{
    struct kt_cuda_context *context = reuse_or_allocate();
    struct kt_context_guard guard;

    if (!context || !kt_context_guard_begin(&guard, handle))
        return NULL;
    bool described = describe_device(context);
    kt_context_guard_end(&guard);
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

void kt_cuda_context_set_up_timers(struct kt_cuda_context *context)
{
    struct kt_timers *timers = &context->timers;
    uint64_t started_ns = kt_now_ns();
    struct kt_context_guard guard;

    if (context->timers_tried || !kt_context_guard_begin(&guard, context->handle))
        return;
    if (!atomic_exchange(&context->timers_tried, true)) {
        if (!KT_CALL(cuEventCreate, &context->fault_probe, CU_EVENT_DISABLE_TIMING))
            context->fault_probe = NULL;
        kt_timers_set_up(timers, context->ordinal);
        if (timers->ready)
            kt_device_set_timer(context->device, "stamp kernels", timers->calibration.offset_ns[0]);
        context->unbooked_ns += kt_now_ns() - started_ns;
    }
    kt_context_guard_end(&guard);
}

void kt_cuda_context_book_set_up(struct kt_cuda_context *context)
{
    if (context->unbooked_ns)
        kt_budget_charge_fixed((double)atomic_exchange(&context->unbooked_ns, 0));
}

void kt_cuda_context_alias(CUcontext green, struct kt_cuda_context *primary)
{
    if (!primary)
        kt_map_remove(&by_handle, (uintptr_t)green);
    else if (!kt_map_put(&by_handle, (uintptr_t)green, primary))
        kt_note_no_memory();
}

void kt_cuda_context_retire(struct kt_cuda_context *context)
{
    kt_map_remove(&by_handle, (uintptr_t)context->handle);
    context->life++;
    context->streams_seen = 0;
    context->timers_tried = false;
    kt_orphans_finish_all(&context->orphans);
    context->fault_probe = NULL;
    context->handle = NULL;
}

void kt_cuda_contexts_forget(void)
{
    pthread_mutex_init(&making, NULL);
    memset(&by_handle, 0, sizeof by_handle);
    kt_cuda_contexts = NULL;
}
