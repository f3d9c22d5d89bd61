/* Every form of copy and fill. README.md says where each runs, and which block the host. */
#include "driver/copy.h"

#include <string.h>

enum { INLINE_PINNED_BYTES = 16 << 10, INLINE_PAGEABLE_BYTES = 64 << 10, STAGING_BYTES = 4 << 20 };

/* One end of a copy. */
struct side {
    CUdeviceptr address;
    size_t pitch;
    struct memory_kind kind;
};

static CUresult place_side(struct side *side, const CUDA_MEMCPY3D *copy, size_t offset_bytes,
                           size_t first_row, bool may_be_pageable)
{
    size_t rows = copy->Height * copy->Depth;

    side->address += first_row * side->pitch + offset_bytes;
    side->kind = memory_kind(side->address);
    if (rows > 1 && side->pitch < copy->WidthInBytes)
        return CUDA_ERROR_INVALID_VALUE;
    bool fits = side->kind.type ? memory_at(side->address,
                                            (rows - 1) * side->pitch + copy->WidthInBytes) != NULL
                                : may_be_pageable && side->address;
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static struct side side_of(unsigned type, const void *host, CUdeviceptr device, const void *array,
                           size_t pitch)
{
    const CUDA_ARRAY3D_DESCRIPTOR *shape = array_shape(array);
    if (type != CU_MEMORYTYPE_ARRAY)
        return (struct side){type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device, pitch};
    return shape
               ? (struct side){(uintptr_t)array, sizeof(float) * shape->NumChannels * shape->Width}
               : (struct side){0};
}

#define SIDE(copy, end)                                                                          \
    side_of((copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, (copy)->end##Array, \
            (copy)->end##Pitch)

static bool on_host(const struct side *side)
{
    return side->kind.type != CU_MEMORYTYPE_DEVICE;
}

static enum path path_of(const struct side *to, const struct side *from, const CUDA_MEMCPY3D *copy)
{
    size_t rows = copy->Height * copy->Depth;
    size_t most_inline = from->kind.type ? INLINE_PINNED_BYTES : INLINE_PAGEABLE_BYTES;

    if (on_host(from) && !on_host(to))
        return rows * copy->WidthInBytes <= most_inline ? PATH_INLINE : PATH_COPY_ENGINE;
    bool is_plain = copy->srcMemoryType != CU_MEMORYTYPE_ARRAY && !from->kind.managed &&
                    copy->dstMemoryType != CU_MEMORYTYPE_ARRAY && !to->kind.managed;
    return is_plain && rows == 1 && !on_host(to) && to->kind.device == from->kind.device
               ? PATH_KERNEL
               : PATH_COPY_ENGINE;
}

/* Slices must follow each other with no gap. */
CUresult content_of_copy(struct content *content, const CUDA_MEMCPY3D *copy)
{
    if (!copy)
        return CUDA_ERROR_INVALID_VALUE;
    struct side to = SIDE(copy, dst), from = SIDE(copy, src);
    size_t rows = copy->Height * copy->Depth, bytes = rows * copy->WidthInBytes;

    *content = (struct content){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy};
    if (!bytes)
        return CUDA_SUCCESS;
    TRY(place_side(&to, copy, copy->dstXInBytes, copy->dstY,
                   copy->dstMemoryType != CU_MEMORYTYPE_DEVICE));
    TRY(place_side(&from, copy, copy->srcXInBytes, copy->srcY,
                   copy->srcMemoryType != CU_MEMORYTYPE_DEVICE));

    struct transfer *transfer = &content->work.memory;
    *transfer = (struct transfer){to.address,
                                  from.address,
                                  .bytes = copy->WidthInBytes,
                                  .rows = rows,
                                  .to_pitch = to.pitch,
                                  .from_pitch = from.pitch,
                                  .path = path_of(&to, &from, copy),
                                  .to_host = on_host(&to),
                                  .from_host = on_host(&from),
                                  .to_pageable = !to.kind.type,
                                  .from_pageable = !from.kind.type};
    content->work.step = STEP_COPY;
    if (transfer->path == PATH_KERNEL) {
        content->work.latency_ns = START_IN_GRAPH_NS;
        transfer->length_ns = bytes / DEVICE_BYTES_PER_NS;
    } else {
        bool pageable = transfer->to_pageable || transfer->from_pageable;
        transfer->length_ns =
            COPY_NS + bytes / (pageable ? PAGEABLE_BYTES_PER_NS : BUS_BYTES_PER_NS);
    }
    return CUDA_SUCCESS;
}

CUresult content_of_fill(struct content *content, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t bytes = fill->width * fill->elementSize, rows = fill->height;

    *content = (struct content){CU_GRAPH_NODE_TYPE_MEMSET, .fill = *fill};
    if (!bytes || !rows)
        return CUDA_SUCCESS;
    if (fill->dst % fill->elementSize || (rows > 1 && fill->pitch < bytes) ||
        !memory_at(fill->dst, (rows - 1) * fill->pitch + bytes))
        return CUDA_ERROR_INVALID_VALUE;
    content->work = (struct work){
        STEP_SET, rows * bytes > sizeof(uint32_t) ? START_IN_GRAPH_NS : START_OF_WORD_FILL_NS,
        .memory = {fill->dst, .value = fill->value, .element_bytes = fill->elementSize,
                   .bytes = bytes, .rows = rows, .to_pitch = fill->pitch, .path = PATH_KERNEL,
                   .to_host = memory_kind(fill->dst).type == CU_MEMORYTYPE_HOST,
                   .length_ns = rows * bytes / DEVICE_BYTES_PER_NS}};
    return CUDA_SUCCESS;
}

bool content_needs_host(const struct content *content)
{
    const struct transfer *transfer = &content->work.memory;
    return content->work.step == STEP_COPY && (transfer->to_pageable || transfer->from_pageable ||
                                               (transfer->to_host && transfer->from_host));
}

/* The program may change its memory once the call has returned. */
static void stage(struct transfer *transfer)
{
    size_t bytes = (transfer->rows - 1) * transfer->from_pitch + transfer->bytes;
    transfer->staging = memcpy(zeroed(bytes), host_address(transfer->from), bytes);
    transfer->from = (uintptr_t)transfer->staging;
}

static CUresult run(const struct content *content, CUstream stream, bool synchronous)
{
    static const enum hold holds[] = {[PATH_KERNEL] = HOLD_TO_START,
                                      [PATH_INLINE] = HOLD_TO_START,
                                      [PATH_COPY_ENGINE] = HOLD_ON_COPY_ENGINE};
    struct work work = content->work;
    struct transfer *transfer = &work.memory;

    TRY(stream_open(&stream));
    if (synchronous)
        TRY(capture_forbid(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    if (work.step == STEP_NOTHING)
        return CUDA_SUCCESS;
    if (stream->capture)
        return capture_add(stream, content, false);

    bool is_staged = transfer->from_pageable && !transfer->to_host &&
                     transfer->rows * transfer->bytes < STAGING_BYTES;
    bool blocks = synchronous ? transfer->to_host || transfer->from_host
                              : content_needs_host(content) && !is_staged;
    if (is_staged && !blocks)
        stage(transfer);
    if (transfer->path == PATH_KERNEL)
        work.latency_ns = START_PLAIN_NS;
    stream_prepare(stream, transfer->path == PATH_KERNEL ? HOST_LAUNCH_NS : HOST_COPY_NS);
    stream_enqueue(stream, &work, holds[transfer->path], NULL);
    if (transfer->path == PATH_KERNEL)
        stream->last_kernel = STEP_JOB;
    if (!blocks && !settings.launch_blocking)
        return CUDA_SUCCESS;

    CUcontext context = stream->object.context;
    struct operation *end = NULL;
    operation_keep(&end, stream->tail);
    operation_wait(end);
    operation_release(end);
    return context_fault(context);
}

static CUresult copy_3d(const CUDA_MEMCPY3D *copy, CUstream stream, bool synchronous)
{
    struct content content;
    TRY(content_of_copy(&content, copy));
    return run(&content, stream, synchronous);
}

#define SAME_FIELDS(copy, end)                                                  \
    .end##XInBytes = (copy)->end##XInBytes, .end##Y = (copy)->end##Y,           \
    .end##MemoryType = (copy)->end##MemoryType, .end##Host = (copy)->end##Host, \
    .end##Device = (copy)->end##Device, .end##Array = (copy)->end##Array,       \
    .end##Pitch = (copy)->end##Pitch
#define AS_3D(copy, depth)                                                                     \
    ((copy) ? &(CUDA_MEMCPY3D){SAME_FIELDS(copy, src), SAME_FIELDS(copy, dst),                 \
                               .WidthInBytes = (copy)->WidthInBytes, .Height = (copy)->Height, \
                               .Depth = (depth)}                                               \
            : NULL)

#define HOST(end, pointer) .end##MemoryType = CU_MEMORYTYPE_HOST, .end##Host = (pointer)
#define DEVICE(end, address) .end##MemoryType = CU_MEMORYTYPE_DEVICE, .end##Device = (address)
#define UNIFIED(end, address) .end##MemoryType = CU_MEMORYTYPE_UNIFIED, .end##Device = (address)
#define ARRAY(end, array, offset) \
    .end##MemoryType = CU_MEMORYTYPE_ARRAY, .end##Array = (array), .end##XInBytes = (offset)
#define ROW(...) (&(CUDA_MEMCPY3D){__VA_ARGS__, .WidthInBytes = bytes, .Height = 1, .Depth = 1})

#define UNPACK(...) __VA_ARGS__
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define SYNCHRONOUS(name, parameters, function, ...)              \
    CUresult name parameters                                      \
    {                                                             \
        ENTER_FORWARDED();                                        \
        return function(__VA_ARGS__, CU_STREAM_LEGACY, true);     \
    }                                                             \
    CUresult name##_ptds parameters                               \
    {                                                             \
        ENTER_FORWARDED();                                        \
        return function(__VA_ARGS__, CU_STREAM_PER_THREAD, true); \
    }
#define ASYNCHRONOUS(name, parameters, function, ...)              \
    WITH_TWIN(name, _ptsz, (UNPACK parameters, CUstream stream), { \
        ENTER_FORWARDED();                                         \
        return function(__VA_ARGS__, stream, false);               \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
#define BOTH(synchronous, asynchronous, ...) \
    SYNCHRONOUS(synchronous, __VA_ARGS__) ASYNCHRONOUS(asynchronous, __VA_ARGS__)

BOTH(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes), copy_3d,
     ROW(UNIFIED(dst, to), UNIFIED(src, from)))
BOTH(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes),
     copy_3d, ROW(DEVICE(dst, to), HOST(src, from)))
BOTH(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes), copy_3d,
     ROW(HOST(dst, to), DEVICE(src, from)))
BOTH(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
     copy_3d, ROW(DEVICE(dst, to), DEVICE(src, from)))
BOTH(cuMemcpyPeer, cuMemcpyPeerAsync,
     (CUdeviceptr to, CUcontext in, CUdeviceptr from, CUcontext of, size_t bytes), copy_3d,
     in &&of ? ROW(DEVICE(dst, to), DEVICE(src, from)) : NULL)
BOTH(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, (CUarray to, size_t at, const void *from, size_t bytes),
     copy_3d, ROW(ARRAY(dst, to, at), HOST(src, from)))
BOTH(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, (void *to, CUarray from, size_t at, size_t bytes),
     copy_3d, ROW(HOST(dst, to), ARRAY(src, from, at)))
SYNCHRONOUS(cuMemcpyDtoA_v2, (CUarray to, size_t at, CUdeviceptr from, size_t bytes), copy_3d,
            ROW(ARRAY(dst, to, at), DEVICE(src, from)))
SYNCHRONOUS(cuMemcpyAtoD_v2, (CUdeviceptr to, CUarray from, size_t at, size_t bytes), copy_3d,
            ROW(DEVICE(dst, to), ARRAY(src, from, at)))
SYNCHRONOUS(cuMemcpyAtoA_v2, (CUarray to, size_t to_at, CUarray from, size_t from_at, size_t bytes),
            copy_3d, ROW(ARRAY(dst, to, to_at), ARRAY(src, from, from_at)))
BOTH(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy), copy_3d, AS_3D(copy, 1))
SYNCHRONOUS(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *copy), copy_3d, AS_3D(copy, 1))
BOTH(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy), copy_3d, copy)
BOTH(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *copy), copy_3d,
     AS_3D(copy, copy->Depth))

static CUresult fill(const CUDA_MEMSET_NODE_PARAMS *parameters, CUstream stream, bool synchronous)
{
    struct content content;
    TRY(content_of_fill(&content, parameters));
    return run(&content, stream, synchronous);
}

#define FILLS(bits, type)                                                                          \
    BOTH(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, (CUdeviceptr to, type value, size_t count), \
         fill, &(CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1})                   \
    BOTH(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                         \
         (CUdeviceptr to, size_t pitch, type value, size_t width, size_t height), fill,            \
         &(CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height})
FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)

static CUresult check_batch(size_t count, CUstream stream)
{
    if (!count || stream == CU_STREAM_LEGACY)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(stream_open(&stream));
    return capture_forbid(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

static CUresult copy_list(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
                          size_t count, bool has_hints, CUstream stream, bool synchronous)
{
    TRY(check_batch(to && from && sizes && has_hints ? count : 0, stream));
    for (size_t i = 0; i < count; i++) {
        size_t bytes = sizes[i];
        TRY(copy_3d(ROW(UNIFIED(dst, to[i]), UNIFIED(src, from[i])), stream, synchronous));
    }
    return CUDA_SUCCESS;
}

#define LIST_PARAMETERS                                                                         \
    CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *hints, \
        size_t *firsts, size_t hint_count
ASYNCHRONOUS(cuMemcpyBatchAsync, (LIST_PARAMETERS, __attribute__((unused)) size_t *culprit),
             copy_list, to, from, sizes, count, hints &&firsts &&hint_count)
ASYNCHRONOUS(cuMemcpyBatchAsync_v2, (LIST_PARAMETERS), copy_list, to, from, sizes, count,
             hints &&firsts &&hint_count)

#define OPERAND(end, operand)                                                                  \
    .end##MemoryType = (operand).type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? CU_MEMORYTYPE_ARRAY    \
                                                                      : CU_MEMORYTYPE_UNIFIED, \
    .end##Device = (operand).op.ptr.ptr, .end##Array = (operand).op.array.array,               \
    .end##Pitch = bytes

/* Rows must follow each other with no gap. */
static CUresult copy_3d_list(size_t count, const CUDA_MEMCPY3D_BATCH_OP *list,
                             unsigned long long flags, CUstream stream, bool synchronous)
{
    TRY(check_batch(list && !flags ? count : 0, stream));
    for (const CUDA_MEMCPY3D_BATCH_OP *each = list; each < list + count; each++) {
        const CUmemcpy3DOperand *array =
            each->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &each->src : &each->dst;
        const CUDA_ARRAY3D_DESCRIPTOR *shape =
            array->type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? array_shape(array->op.array.array) : NULL;
        size_t bytes = each->extent.width * (shape ? sizeof(float) * shape->NumChannels : 1);
        TRY(copy_3d(&(CUDA_MEMCPY3D){OPERAND(src, each->src), OPERAND(dst, each->dst),
                                     .WidthInBytes = bytes, .Height = each->extent.height,
                                     .Depth = each->extent.depth},
                    stream, synchronous));
    }
    return CUDA_SUCCESS;
}

ASYNCHRONOUS(cuMemcpy3DBatchAsync,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *list, __attribute__((unused)) size_t *culprit,
              unsigned long long flags),
             copy_3d_list, count, list, flags)
ASYNCHRONOUS(cuMemcpy3DBatchAsync_v2,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *list, unsigned long long flags), copy_3d_list,
             count, list, flags)
