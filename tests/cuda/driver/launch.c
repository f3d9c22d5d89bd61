#include "driver/graph.h"
#include "driver/kernel.h"

#include <string.h>

struct launch {
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    CUstream stream;
    bool cooperative, programmatic, device_updatable;
};

/* The other way to pass arguments: pairs of a key and a value, of which key 1 is the buffer. */
static const void *packed_arguments(void **extra)
{
    for (; extra && extra[0]; extra += 2)
        if ((uintptr_t)extra[0] == 1)
            return extra[1];
    return NULL;
}

static uint64_t block_threads(const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return (uint64_t)launch->blockDimX * launch->blockDimY * launch->blockDimZ;
}

static uint64_t grid_blocks(const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return (uint64_t)launch->gridDimX * launch->gridDimY * launch->gridDimZ;
}

CUresult launch_read(const CUDA_KERNEL_NODE_PARAMS_v2 *launch, struct work *work)
{
    if (!grid_blocks(launch) || !block_threads(launch) ||
        block_threads(launch) > MAX_BLOCK_THREADS ||
        launch->sharedMemBytes > MAX_DYNAMIC_SHARED_BYTES ||
        (launch->kernelParams && launch->extra))
        return CUDA_ERROR_INVALID_VALUE;
    *work = (struct work){launch->func->step, START_IN_GRAPH_NS, launch->func->triggers_early,
                          .job = {0}};
    if (work->step == STEP_JOB && !launch->func->takes_job)
        return CUDA_SUCCESS;
    const void *given =
        launch->kernelParams ? launch->kernelParams[0] : packed_arguments(launch->extra);
    if (!given)
        return CUDA_ERROR_INVALID_VALUE;
    if (work->step == STEP_JOB)
        memcpy(&work->job, given, sizeof work->job);
    else
        memcpy(&work->stamp, given, sizeof work->stamp);
    /* The first thread of a gate's second warp is a stamp. */
    if (work->step == STEP_GATE && launch->kernelParams && launch->blockDimX > WARP_THREADS)
        memcpy(&work->earlier_end, launch->kernelParams[1], sizeof work->earlier_end);
    return CUDA_SUCCESS;
}

/* Runs a plain launch on the spot, writing only to the thread's own memory and the job's tally. */
static bool launch_without_lock(const struct launch *launch)
{
    CUfunction function = launch->kernel.func;
    CUstreamCaptureStatus status;
    struct work work;
    if (!settings.lock_free || object_check(function, KERNEL) || !function->loaded ||
        stream_capture_status(launch->stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE ||
        launch_read(&launch->kernel, &work) || work.step != STEP_JOB)
        return false;
    if (work.job.tally)
        job_count(&work.job, host_address(work.job.tally), 0);
    thread.unqueued_ns = job_length_ns(&work.job);
    return true;
}

static bool fits_at_once(const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    int blocks = function_blocks_per_multiprocessor(launch->func, (unsigned)block_threads(launch),
                                                    launch->sharedMemBytes);
    return grid_blocks(launch) <= (uint64_t)blocks * MULTIPROCESSORS;
}

/* Ends when a programmatic launch may start, or is NULL if that is at the end of the last kernel.
 */
static struct operation *after_trigger(CUstream stream, const struct work *start)
{
    if (!stream->trigger)
        return NULL;
    CUcontext context = stream->object.context;
    struct operation *early = operation_new(context, start);
    operation_follow(early, stream->trigger);
    operation_follow(early, queue_of(context, stream->number)->barrier);
    operation_submit(early);
    return early;
}

static void enqueue_kernel(CUstream stream, struct work kernel, bool programmatic)
{
    kernel.latency_ns = programmatic ? START_PROGRAMMATIC_NS : START_PLAIN_NS;
    if (kernel.step == STEP_STAMP && (!programmatic || stream->last_kernel == STEP_GATE))
        kernel.latency_ns += STAMP_PROLOGUE_NS;
    if (kernel.step == STEP_JOB && stream->object.context->unused_uploads)
        kernel.latency_ns += UNUSED_UPLOAD_NS;
    const struct work start = {STEP_NOTHING, kernel.latency_ns};
    struct halves halves;
    struct operation *trigger = NULL;
    bool split = kernel_split(&halves, &kernel, programmatic && stream->trigger);

    stream_enqueue(stream, split ? &start : &kernel, programmatic ? HOLD_NEVER : HOLD_TO_START,
                   programmatic ? stream->inherited : NULL);
    if (split) {
        struct operation *early = after_trigger(stream, &start);
        struct operation *body = halves_submit(&halves, stream->tail, early, &trigger);
        operation_keep(&stream->tail, body);
        operation_release(body);
        operation_release(early);
    }
    operation_release(stream->trigger);
    stream->trigger = trigger;
    stream->last_kernel = kernel.step;
}

static CUresult launch_with_lock(const struct launch *launch)
{
    CUstream stream = launch->stream;
    TRY(stream_open(&stream));
    CUcontext context = stream->object.context;
    struct content content;
    TRY(content_of_kernel(&content, &launch->kernel, context));
    if (launch->cooperative && !fits_at_once(&content.kernel))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    content.cooperative = launch->cooperative;
    content.device_updatable = launch->device_updatable;
    bool programmatic = launch->programmatic && settings.capability >= 90;
    if (stream->capture) {
        content.kernel.ctx = stream->green ? stream->green : context;
        return capture_add(stream, &content, programmatic);
    }
    if (launch->device_updatable)
        return CUDA_ERROR_INVALID_VALUE;

    if (settings.launch_drains && content.work.step == STEP_JOB)
        context_wait_locked(context);
    /* Local memory can only grow while nothing runs. */
    if (content.kernel.func->local_bytes > context->local_bytes) {
        context_wait_locked(context);
        context->local_bytes = content.kernel.func->local_bytes;
    }
    stream_prepare(stream, programmatic ? HOST_PROGRAMMATIC_LAUNCH_NS : HOST_LAUNCH_NS);
    enqueue_kernel(stream, content.work, programmatic && stream->last_kernel != STEP_NOTHING);
    if (!settings.launch_blocking)
        return CUDA_SUCCESS;
    operation_wait(stream->tail);
    return context_fault(context);
}

#define LAUNCH(launch)               \
    if (launch_without_lock(launch)) \
        return CUDA_SUCCESS;         \
    ENTER_ON((launch)->kernel.func); \
    return launch_with_lock(launch)

#define SHAPE_PARAMETERS                                                                   \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
        unsigned block_z, unsigned shared_bytes
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes

WITH_TWIN(cuLaunchKernel, _ptsz,
          (CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **arguments, void **extra),
          {
              struct launch launch = {{function, SHAPE, arguments, extra}, stream};
              LAUNCH(&launch);
          })

WITH_TWIN(cuLaunchCooperativeKernel, _ptsz,
          (CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **arguments), {
              struct launch launch = {{function, SHAPE, arguments}, stream, .cooperative = true};
              LAUNCH(&launch);
          })

static struct launch configured(const CUlaunchConfig *config, CUstream stream_zero,
                                CUfunction function, void **arguments, void **extra)
{
    struct launch launch = {
        {function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
         config->blockDimY, config->blockDimZ, config->sharedMemBytes, arguments, extra},
        config->hStream ? config->hStream : stream_zero,
    };
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.cooperative = attribute->value.cooperative;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            launch.programmatic = attribute->value.programmaticStreamSerializationAllowed;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
            launch.device_updatable = attribute->value.deviceUpdatableKernelNode.deviceUpdatable;
    }
    return launch;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    struct launch launch = configured(config, CU_STREAM_LEGACY, function, arguments, extra);
    LAUNCH(&launch);
}

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig *config, CUfunction function, void **arguments,
                               void **extra)
{
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    struct launch launch = configured(config, CU_STREAM_PER_THREAD, function, arguments, extra);
    LAUNCH(&launch);
}
