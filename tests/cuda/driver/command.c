/* A stream's commands other than launches, copies and events. */
#include "driver/graph.h"

static CUresult enqueue(CUstream stream, CUgraphNodeType type, struct work work, enum hold hold)
{
    TRY(stream_open(&stream));
    if (stream->capture)
        return capture_add(stream, &(struct content){type, work}, false);
    stream_prepare(stream, HOST_LAUNCH_NS);
    stream_enqueue(stream, &work, hold, NULL);
    return CUDA_SUCCESS;
}

static CUresult write_word(CUdeviceptr to, uint32_t value, CUstream stream)
{
    struct work work = {
        STEP_SET, .memory = {to, 0, value, sizeof value, sizeof value, 1, .length_ns = COPY_NS}};
    if (!memory_at(to, sizeof value))
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(stream, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, work, HOLD_TO_START);
}

WITH_TWIN(cuStreamWriteValue32_v2, _ptsz,
          (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags), {
              ENTER_FORWARDED();
              if (settings.no_memory_operations || flags)
                  return CUDA_ERROR_NOT_SUPPORTED;
              return write_word(word, value, stream);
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
