#include "backend/cuda/copy/transfer.h"

#include "backend/cuda/context.h"

enum { UNKNOWN_DEVICE = -1 };
/* An upload this small travels inside the kernels' commands. */
enum { MOST_INLINE_PINNED_BYTES = 16 << 10, MOST_INLINE_PAGEABLE_BYTES = 64 << 10 };
/* A pageable upload this large does not fit in the driver's staging memory. */
enum { LEAST_AWAITING_BYTES = 4 << 20 };

/* By direction, and then by whether the host's memory is pageable. */
static const char *const copy_names[KT_DIRECTION_COUNT][2] = {
    [KT_DIRECTION_NONE] = {"copy host-to-host"},
    [KT_HOST_TO_DEVICE] = {"copy host-to-device", "copy host-to-device (pageable)"},
    [KT_DEVICE_TO_HOST] = {"copy device-to-host", "copy device-to-host (pageable)"},
    [KT_DEVICE_TO_DEVICE] = {"copy device-to-device"},
    [KT_PEER] = {"copy peer"},
};

struct memory {
    bool on_host, pageable;
    int device;
    bool is_plain; /* Neither an array nor managed. */
};

static struct memory memory_of_array(CUcontext handle)
{
    const struct kt_cuda_context *context = handle ? kt_cuda_context_find(handle) : NULL;
    return (struct memory){.device = context ? context->ordinal : UNKNOWN_DEVICE};
}

static struct memory memory_of(struct kt_copy_end end)
{
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, is_managed = 0, device = UNKNOWN_DEVICE;
    void *values[] = {&type, &is_managed, &device};

    if (end.memory_type == CU_MEMORYTYPE_ARRAY)
        return memory_of_array(end.context);
    /* Unlike cuPointerGetAttribute, this does not fail, and log that, for pageable memory. */
    if (!KT_CALL(cuPointerGetAttributes, KT_LENGTH(attributes), attributes, values, end.address) ||
        !type) {
        bool on_host = end.memory_type != CU_MEMORYTYPE_DEVICE;
        return (struct memory){on_host, on_host, UNKNOWN_DEVICE};
    }
    /* Managed memory moves about, and is copied as the device's. */
    if (is_managed)
        return (struct memory){.device = UNKNOWN_DEVICE};
    return (struct memory){type == CU_MEMORYTYPE_HOST, false, device, true};
}

static struct kt_route route_between(struct memory to, struct memory from)
{
    if (to.on_host && from.on_host)
        return (struct kt_route){KT_DIRECTION_NONE};
    if (to.on_host)
        return (struct kt_route){KT_DEVICE_TO_HOST, to.pageable};
    if (from.on_host)
        return (struct kt_route){KT_HOST_TO_DEVICE, from.pageable};
    bool is_peer =
        to.device != from.device && to.device != UNKNOWN_DEVICE && from.device != UNKNOWN_DEVICE;
    return (struct kt_route){is_peer ? KT_PEER : KT_DEVICE_TO_DEVICE};
}

struct kt_transfer kt_transfer_copy(struct kt_copy_end to, struct kt_copy_end from, uint64_t bytes)
{
    if (!bytes)
        return (struct kt_transfer){0};

    struct memory target = memory_of(to), source = memory_of(from);
    struct kt_route route = route_between(target, source);
    bool is_kernel = route.direction == KT_DEVICE_TO_DEVICE && target.is_plain && source.is_plain;
    return (struct kt_transfer){KT_KIND_COPY, route, is_kernel, 1, bytes};
}

static struct kt_transfer copy_rows(struct kt_copy_end to, struct kt_copy_end from,
                                    uint64_t row_bytes, uint64_t rows)
{
    struct kt_transfer transfer = kt_transfer_copy(to, from, row_bytes * rows);
    transfer.is_kernel &= rows == 1;
    return transfer;
}

static struct kt_copy_end end_of(int memory_type, const void *host, CUdeviceptr device,
                                 CUcontext context)
{
    CUdeviceptr address = memory_type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (struct kt_copy_end){memory_type, address, context};
}

#define END(copy, side, context) \
    end_of((copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device, context)

struct kt_transfer kt_transfer_2d(const CUDA_MEMCPY2D *copy)
{
    if (!copy)
        return (struct kt_transfer){0};
    return copy_rows(END(copy, dst, NULL), END(copy, src, NULL), copy->WidthInBytes, copy->Height);
}

struct kt_transfer kt_transfer_3d(const CUDA_MEMCPY3D *copy)
{
    if (!copy)
        return (struct kt_transfer){0};
    return copy_rows(END(copy, dst, NULL), END(copy, src, NULL), copy->WidthInBytes,
                     copy->Height * copy->Depth);
}

struct kt_transfer kt_transfer_3d_peer(const CUDA_MEMCPY3D_PEER *copy)
{
    if (!copy)
        return (struct kt_transfer){0};
    return copy_rows(END(copy, dst, copy->dstContext), END(copy, src, copy->srcContext),
                     copy->WidthInBytes, copy->Height * copy->Depth);
}

struct kt_transfer kt_transfer_fill(uint64_t bytes)
{
    return (struct kt_transfer){KT_KIND_FILL, .count = 1, .bytes = bytes, .is_kernel = true};
}

struct kt_transfer kt_transfer_fill_node(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return kt_transfer_fill(fill->elementSize * fill->width * (fill->height ? fill->height : 1));
}

void kt_batch_add(struct kt_batch *batch, struct kt_transfer transfer)
{
    if (!transfer.bytes)
        return;
    for (struct kt_transfer *each = batch->transfers; each < batch->transfers + batch->length;
         each++) {
        if (each->route.direction == transfer.route.direction &&
            each->route.pageable == transfer.route.pageable) {
            each->count += transfer.count;
            each->bytes += transfer.bytes;
            return;
        }
    }
    batch->transfers[batch->length++] = transfer;
}

void kt_batch_add_copies(struct kt_batch *batch, const CUdeviceptr *to, const CUdeviceptr *from,
                         const size_t *sizes, size_t count)
{
    batch->is_list = true;
    for (size_t i = 0; to && from && sizes && i < count; i++)
        kt_batch_add(batch, kt_transfer_copy(KT_UNIFIED(to[i]), KT_UNIFIED(from[i]), sizes[i]));
}

/* Formats of blocks and of planes have no such size, and count as one byte. */
static uint64_t element_bytes(void *array)
{
    static const struct {
        int first, last;
        unsigned channel_bytes;
    } formats[] = {
        {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT8, 1},
        {CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT16, 2},
        {CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_UNSIGNED_INT32, 4},
        {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT8, 1},
        {CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16, 2},
        {CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32, 4},
        {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, 2},
        {CU_AD_FORMAT_FLOAT, CU_AD_FORMAT_FLOAT, 4},
        {CU_AD_FORMAT_UNORM_INT8X1, CU_AD_FORMAT_UNORM_INT8X4, 1},
        {CU_AD_FORMAT_UNORM_INT16X1, CU_AD_FORMAT_UNORM_INT16X4, 2},
        {CU_AD_FORMAT_SNORM_INT8X1, CU_AD_FORMAT_SNORM_INT8X4, 1},
        {CU_AD_FORMAT_SNORM_INT16X1, CU_AD_FORMAT_SNORM_INT16X4, 2},
    };
    CUDA_ARRAY3D_DESCRIPTOR layout;

    if (!array || !KT_CALL(cuArray3DGetDescriptor_v2, &layout, array))
        return 1;
    for (size_t i = 0; i < KT_LENGTH(formats); i++)
        if (formats[i].first <= layout.Format && layout.Format <= formats[i].last)
            return (uint64_t)formats[i].channel_bytes * layout.NumChannels;
    return 1;
}

static bool is_array(const CUmemcpy3DOperand *operand)
{
    return operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY;
}

static struct kt_copy_end end_of_operand(const CUmemcpy3DOperand *operand)
{
    return is_array(operand) ? KT_ARRAY : KT_UNIFIED(operand->op.ptr.ptr);
}

void kt_batch_add_3d(struct kt_batch *batch, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count)
{
    batch->is_list = true;
    for (size_t i = 0; copies && i < count; i++) {
        const CUmemcpy3DOperand *to = &copies[i].dst, *from = &copies[i].src;
        uint64_t bytes = copies[i].extent.width * copies[i].extent.height * copies[i].extent.depth;
        if (is_array(to) || is_array(from))
            bytes *= element_bytes((is_array(to) ? to : from)->op.array.array);
        kt_batch_add(batch, kt_transfer_copy(end_of_operand(to), end_of_operand(from), bytes));
    }
}

void kt_batch_classify(struct kt_batch *batch, bool is_synchronous)
{
    const struct kt_transfer *first = &batch->transfers[0];
    bool is_single = !batch->is_list, pageable = first->route.pageable;
    bool is_upload = is_single && first->route.direction == KT_HOST_TO_DEVICE;
    bool has_host_end = first->kind == KT_KIND_COPY && first->route.direction != KT_PEER &&
                        first->route.direction != KT_DEVICE_TO_DEVICE;
    uint64_t most_inline_bytes = pageable ? MOST_INLINE_PAGEABLE_BYTES : MOST_INLINE_PINNED_BYTES;

    batch->may_block = is_synchronous;
    for (uint32_t i = 0; i < batch->length; i++)
        batch->may_block |= kt_transfer_needs_host(&batch->transfers[i]);
    batch->is_kernel = is_single && first->is_kernel && !batch->may_block;
    batch->is_inline =
        (is_single && first->is_kernel) || (is_upload && first->bytes <= most_inline_bytes);
    batch->drains = is_single && has_host_end && (is_upload ? is_synchronous : batch->may_block);
    batch->awaits_stream =
        batch->drains || (is_upload && pageable && first->bytes >= LEAST_AWAITING_BYTES);
}

struct kt_shape *kt_transfer_shape(const struct kt_transfer *transfer, uint32_t device,
                                   bool grouped)
{
    struct kt_route route = transfer->route;
    const char *name =
        transfer->kind == KT_KIND_FILL ? "fill" : copy_names[route.direction][route.pageable];
    struct kt_kernel_key key = {KT_API_CUDA, transfer->kind, device, name, .route = route};
    struct kt_dims dims = kt_dims_of_bytes(transfer->bytes / transfer->count);

    dims.flags |= grouped ? KT_SHAPE_GROUPED : 0;
    return kt_shape_get(kt_kernel_get(&key), &dims);
}
