/* The many ways to allocate device memory. Only cuMemFree and a context's end give it back. */
#include "driver/copy.h"

enum { PITCH_BYTES = 512, GRANULE_BYTES = 2 << 20 };

struct array {
    void *memory;
    CUDA_ARRAY3D_DESCRIPTOR shape;
};

static char default_pools[MAX_DEVICES];
static LIST(struct array) arrays;

static CUresult allocate(CUdeviceptr *address, size_t bytes)
{
    CUcontext context;
    TRY(context_current(&context));
    TRY(capture_check_unsafe());
    return memory_allocate(address, context, bytes);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER_FORWARDED();
    return allocate(address, bytes);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width_bytes, size_t height,
                            unsigned element_bytes)
{
    ENTER_FORWARDED();
    (void)element_bytes;
    *pitch = (width_bytes + PITCH_BYTES - 1) / PITCH_BYTES * PITCH_BYTES;
    return allocate(address, *pitch * height);
}

/* As on a device that cannot page. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER_FORWARDED();
    TRY(flags ? allocate(address, bytes) : CUDA_ERROR_INVALID_VALUE);
    memory_make_managed(*address);
    return CUDA_SUCCESS;
}

static CUresult allocate_in_stream(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    TRY(stream_open(&stream));
    if (stream->capture)
        return CUDA_ERROR_NOT_SUPPORTED;
    return memory_allocate(address, stream->object.context, bytes);
}

WITH_TWIN(cuMemAllocAsync, _ptsz, (CUdeviceptr * address, size_t bytes, CUstream stream), {
    ENTER_FORWARDED();
    return allocate_in_stream(address, bytes, stream);
})

WITH_TWIN(cuMemAllocFromPoolAsync, _ptsz,
          (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream), {
              ENTER_FORWARDED();
              return pool ? allocate_in_stream(address, bytes, stream) : CUDA_ERROR_INVALID_VALUE;
          })

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    ENTER_FORWARDED();
    TRY(device_check(device));
    *pool = (CUmemoryPool)&default_pools[device];
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER_FORWARDED();
    if (flags || bytes % GRANULE_BYTES || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    return allocate(handle, bytes);
}

/* Of floats only. */
static CUresult allocate_array(void **array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    CUdeviceptr address;
    if (shape->Format != CU_AD_FORMAT_FLOAT)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(allocate(&address, sizeof(float) * shape->NumChannels * shape->Width *
                               (shape->Height + !shape->Height) * (shape->Depth + !shape->Depth)));
    *array = host_address(address);
    APPEND(arrays, ((struct array){*array, *shape}));
    return CUDA_SUCCESS;
}

const CUDA_ARRAY3D_DESCRIPTOR *array_shape(const void *array)
{
    for (size_t i = arrays.count; i-- > 0;)
        if (arrays.items[i].memory == array)
            return &arrays.items[i].shape;
    return NULL;
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    ENTER();
    const CUDA_ARRAY3D_DESCRIPTOR *known = array_shape(array);
    if (!known)
        return CUDA_ERROR_INVALID_HANDLE;
    *shape = *known;
    return CUDA_SUCCESS;
}

CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    ENTER_FORWARDED();
    return allocate_array((void **)array,
                          &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0, shape->Format,
                                                     shape->NumChannels});
}

CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    ENTER_FORWARDED();
    return allocate_array((void **)array, shape);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned levels)
{
    ENTER_FORWARDED();
    return levels == 1 ? allocate_array((void **)array, shape) : CUDA_ERROR_NOT_SUPPORTED;
}
