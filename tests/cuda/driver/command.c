/* A stream's commands other than launches and events. */
#include "driver/graph.h"

#include <string.h>

static CUresult enqueue(CUstream stream, CUgraphNodeType type, struct work work, enum hold hold)
{
    TRY(stream_open(&stream));
    if (stream->capture)
        return capture_add(stream, &(struct content){type, work}, false);
    stream_prepare(stream, HOST_LAUNCH_NS);
    stream_enqueue(stream, &work, hold, NULL);
    return CUDA_SUCCESS;
}

static CUresult copy_to_host(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    TRY(stream_synchronize(stream));
    const void *memory = memory_at(from, bytes);
    if (!memory)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(to, memory, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER_FORWARDED();
    return copy_to_host(to, from, bytes, CU_STREAM_LEGACY);
}

CUresult cuMemcpyDtoH_v2_ptds(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER_FORWARDED();
    return copy_to_host(to, from, bytes, CU_STREAM_PER_THREAD);
}

/* The host's side must be page-locked. */
static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream,
                     enum hold hold)
{
    if (!memory_at(to, bytes) || !memory_at(from, bytes))
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, CU_GRAPH_NODE_TYPE_MEMCPY,
                   (struct work){STEP_COPY, .memory = {to, from, 0, bytes}}, hold);
}

WITH_TWIN(cuMemcpyDtoHAsync_v2, _ptsz, (void *to, CUdeviceptr from, size_t bytes, CUstream stream),
          {
              ENTER_FORWARDED();
              if (!memory_at((uintptr_t)to, bytes))
                  return copy_to_host(to, from, bytes, stream);
              return copy((uintptr_t)to, from, bytes, stream, HOLD_NEVER);
          })

WITH_TWIN(cuMemcpyHtoDAsync_v2, _ptsz,
          (CUdeviceptr to, const void *from, size_t bytes, CUstream stream), {
              ENTER_FORWARDED();
              return copy(to, (uintptr_t)from, bytes, stream, HOLD_TO_START);
          })

WITH_TWIN(cuMemcpyDtoDAsync_v2, _ptsz,
          (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream), {
              ENTER_FORWARDED();
              return copy(to, from, bytes, stream, HOLD_TO_START);
          })

static CUresult set_words(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    struct work work = {STEP_SET, .memory = {to, 0, value, count * sizeof(uint32_t)}};
    if (!memory_at(to, work.memory.bytes))
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, CU_GRAPH_NODE_TYPE_MEMSET, work, HOLD_TO_START);
}

WITH_TWIN(cuMemsetD32Async, _ptsz, (CUdeviceptr to, unsigned value, size_t count, CUstream stream),
          {
              ENTER_FORWARDED();
              return set_words(to, value, count, stream);
          })

WITH_TWIN(cuStreamWriteValue32_v2, _ptsz,
          (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags), {
              ENTER_FORWARDED();
              if (settings.no_memory_operations || flags)
                  return CUDA_ERROR_NOT_SUPPORTED;
              return set_words(word, value, 1, stream);
          })

static CUresult wait_value(CUstream stream, CUdeviceptr word, uint32_t value, unsigned flags)
{
    TRY(stream_open(&stream));
    if (settings.no_memory_operations || flags > CU_STREAM_WAIT_VALUE_EQ)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (word % sizeof value || !memory_at(word, sizeof value))
        misuse("the device cannot read the word");
    TRY(capture_forbid(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    stream_prepare(stream, HOST_RECORD_NS);
    struct work work = {STEP_WAIT_VALUE, .wait = {word, value, flags == CU_STREAM_WAIT_VALUE_EQ}};
    stream_enqueue(stream, &work, HOLD_TO_END, NULL);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuStreamWaitValue32_v2, _ptsz,
          (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags), {
              ENTER_FORWARDED();
              return wait_value(stream, word, value, flags);
          })

/* The first revision needs a kernel module option that is off by default. */
WITH_TWIN(cuStreamWaitValue32, _ptsz,
          (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags), {
              ENTER_FORWARDED();
              (void)word, (void)value, (void)flags;
              return CUDA_ERROR_NOT_SUPPORTED;
          })

WITH_TWIN(cuLaunchHostFunc, _ptsz, (CUstream stream, CUhostFn function, void *data), {
    ENTER_FORWARDED();
    if (!function)
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, CU_GRAPH_NODE_TYPE_HOST,
                   (struct work){STEP_HOST, .host = {function, data}}, HOLD_TO_END);
})
