/* The part of the CUDA driver's ABI that ktrace uses, so that it builds with no toolkit. Functions
 * go by their symbols in libcuda.so.1, which cuda.h renames by macro. A test checks it all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUgreenCtx_st *CUgreenCtx;
typedef struct CUmod_st *CUmodule;
typedef struct CUlib_st *CUlibrary;
typedef struct CUfunc_st *CUfunction;
typedef struct CUkern_st *CUkernel;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;

#define CU_STREAM_LEGACY ((CUstream)0x1)
#define CU_STREAM_PER_THREAD ((CUstream)0x2)

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712,

    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,

    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4,

    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEMHOSTREGISTER_DEVICEMAP = 2,
    CU_STREAM_NON_BLOCKING = 1,
    CU_STREAM_CAPTURE_STATUS_NONE = 0,
    CU_STREAM_CAPTURE_MODE_RELAXED = 2,

    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_DEVICE = 2,
    CU_MEMORYTYPE_ARRAY = 3,
    CU_MEMORYTYPE_UNIFIED = 4,
    CU_MEMCPY_OPERAND_TYPE_ARRAY = 2,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,

    CU_AD_FORMAT_UNSIGNED_INT8 = 0x01,
    CU_AD_FORMAT_UNSIGNED_INT16 = 0x02,
    CU_AD_FORMAT_UNSIGNED_INT32 = 0x03,
    CU_AD_FORMAT_SIGNED_INT8 = 0x08,
    CU_AD_FORMAT_SIGNED_INT16 = 0x09,
    CU_AD_FORMAT_SIGNED_INT32 = 0x0a,
    CU_AD_FORMAT_HALF = 0x10,
    CU_AD_FORMAT_FLOAT = 0x20,
    CU_AD_FORMAT_UNORM_INT8X1 = 0xc0,
    CU_AD_FORMAT_UNORM_INT8X4 = 0xc2,
    CU_AD_FORMAT_UNORM_INT16X1 = 0xc3,
    CU_AD_FORMAT_UNORM_INT16X4 = 0xc5,
    CU_AD_FORMAT_SNORM_INT8X1 = 0xc6,
    CU_AD_FORMAT_SNORM_INT8X4 = 0xc8,
    CU_AD_FORMAT_SNORM_INT16X1 = 0xc9,
    CU_AD_FORMAT_SNORM_INT16X4 = 0xcb,

    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    CU_LAUNCH_ATTRIBUTE_PRIORITY = 8,
    CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE = 13,

    CU_GRAPH_NODE_TYPE_KERNEL = 0,
    CU_GRAPH_NODE_TYPE_MEMCPY = 1,
    CU_GRAPH_NODE_TYPE_MEMSET = 2,
    CU_GRAPH_NODE_TYPE_GRAPH = 4,
    CU_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
    CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
    CU_GRAPH_NODE_TYPE_MEM_FREE = 11,
    CU_GRAPH_NODE_TYPE_BATCH_MEM_OP = 12,
    CU_GRAPH_NODE_TYPE_CONDITIONAL = 13,

    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1,
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1,

    CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH = 4,
    CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY = 8,
};

typedef union {
    char pad[64];
    uint64_t alignment;
    int programmaticStreamSerializationAllowed;
    int priority;
    struct {
        int deviceUpdatable;
    } deviceUpdatableKernelNode;
} CUlaunchAttributeValue;

typedef struct {
    int id;
    CUlaunchAttributeValue value;
} CUlaunchAttribute;

typedef struct {
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;

typedef struct {
    CUfunction function;
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    void **kernelParams;
} CUDA_LAUNCH_PARAMS;

/* The functions with no _v2 in their name use only the fields before `kern`. */
typedef struct {
    CUfunction func;
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    void **kernelParams;
    void **extra;
    CUkernel kern;
    CUcontext ctx;
} CUDA_KERNEL_NODE_PARAMS;

typedef struct {
    size_t Width, Height, Depth;
    int Format;
    unsigned NumChannels, Flags;
} CUDA_ARRAY3D_DESCRIPTOR;

typedef struct {
    size_t srcXInBytes, srcY;
    int srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    int dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;

typedef struct {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    int srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray, *reserved0;
    size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
    int dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray, *reserved1;
    size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
} CUDA_MEMCPY3D;

typedef struct {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    int srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    CUcontext srcContext;
    size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
    int dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    CUcontext dstContext;
    size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
} CUDA_MEMCPY3D_PEER;

typedef struct {
    int type;
    union {
        struct {
            CUdeviceptr ptr;
            size_t rest[3];
        } ptr;
        struct {
            void *array;
        } array;
    } op;
} CUmemcpy3DOperand;

typedef struct {
    CUmemcpy3DOperand src, dst;
    struct {
        size_t width, height, depth;
    } extent;
    unsigned srcAccessOrder, flags;
} CUDA_MEMCPY3D_BATCH_OP;

typedef struct {
    CUdeviceptr dst;
    size_t pitch;
    unsigned value, elementSize;
    size_t width, height;
} CUDA_MEMSET_NODE_PARAMS;

typedef struct {
    int type;
    int reserved0[3];
    union {
        long long reserved1[29];
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMSET_NODE_PARAMS memset;
        struct {
            int flags, reserved;
            CUcontext copyCtx;
            CUDA_MEMCPY3D copyParams;
        } memcpy;
        struct {
            CUgraph graph;
        } graph;
    };
    long long reserved2;
} CUgraphNodeParams;

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;

typedef struct {
    uint64_t flags;
    CUstream hUploadStream;
    CUgraphNode hErrNode_out;
    int result_out;
} CUDA_GRAPH_INSTANTIATE_PARAMS;

/* Each entry is X(symbol, parameters), and returns a CUresult. What ktrace only passes on is void.
 */
/* clang-format off */
#define KT_GRID_AND_BLOCK unsigned, unsigned, unsigned, unsigned, unsigned, unsigned
#define KT_LIBRARY_OPTIONS void *, void **, unsigned, void *, void **, unsigned

#define KT_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuGetProcAddress, (const char *, void **, int, uint64_t))                                    \
    X(cuGetProcAddress_v2, (const char *, void **, int, uint64_t, void *))                         \
    X(cuDriverGetVersion, (int *))                                                                 \
    X(cuProfilerStart, (void))                                                                     \
    X(cuProfilerStop, (void))                                                                      \
                                                                                                   \
    X(cuDeviceGetName, (char *, int, CUdevice))                                                    \
    X(cuDeviceGetAttribute, (int *, int, CUdevice))                                                \
    X(cuDevicePrimaryCtxGetState, (CUdevice, unsigned *, int *))                                   \
    X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                           \
    X(cuDevicePrimaryCtxRelease, (CUdevice))                                                       \
    X(cuDevicePrimaryCtxRelease_v2, (CUdevice))                                                    \
    X(cuDevicePrimaryCtxReset, (CUdevice))                                                         \
    X(cuDevicePrimaryCtxReset_v2, (CUdevice))                                                      \
    X(cuCtxGetCurrent, (CUcontext *))                                                              \
    X(cuCtxPushCurrent_v2, (CUcontext))                                                            \
    X(cuCtxPopCurrent_v2, (CUcontext *))                                                           \
    X(cuCtxGetDevice, (CUdevice *))                                                                \
    X(cuCtxGetStreamPriorityRange, (int *, int *))                                                 \
    X(cuCtxCreate, (CUcontext *, unsigned, CUdevice))                                              \
    X(cuCtxCreate_v2, (CUcontext *, unsigned, CUdevice))                                           \
    X(cuCtxCreate_v3, (CUcontext *, void *, int, unsigned, CUdevice))                              \
    X(cuCtxCreate_v4, (CUcontext *, void *, unsigned, CUdevice))                                   \
    X(cuCtxDestroy, (CUcontext))                                                                   \
    X(cuCtxDestroy_v2, (CUcontext))                                                                \
    X(cuCtxDetach, (CUcontext))                                                                    \
    X(cuCtxFromGreenCtx, (CUcontext *, CUgreenCtx))                                                \
    X(cuGreenCtxCreate, (CUgreenCtx *, void *, CUdevice, unsigned))                                \
    X(cuGreenCtxDestroy, (CUgreenCtx))                                                             \
    X(cuThreadExchangeStreamCaptureMode, (int *))                                                  \
                                                                                                   \
    X(cuModuleLoad, (CUmodule *, const char *))                                                    \
    X(cuModuleLoadData, (CUmodule *, const void *))                                                \
    X(cuModuleLoadDataEx, (CUmodule *, const void *, unsigned, void *, void **))                   \
    X(cuModuleLoadFatBinary, (CUmodule *, const void *))                                           \
    X(cuModuleGetFunctionCount, (unsigned *, CUmodule))                                            \
    X(cuModuleEnumerateFunctions, (CUfunction *, unsigned, CUmodule))                              \
    X(cuModuleGetFunction, (CUfunction *, CUmodule, const char *))                                 \
    X(cuModuleUnload, (CUmodule))                                                                  \
    X(cuLibraryGetKernel, (CUkernel *, CUlibrary, const char *))                                   \
    X(cuLibraryGetKernelCount, (unsigned *, CUlibrary))                                            \
    X(cuLibraryEnumerateKernels, (CUkernel *, unsigned, CUlibrary))                                \
    X(cuLibraryGetModule, (CUmodule *, CUlibrary))                                                 \
    X(cuLibraryLoadData, (CUlibrary *, const void *, KT_LIBRARY_OPTIONS))                          \
    X(cuLibraryLoadFromFile, (CUlibrary *, const char *, KT_LIBRARY_OPTIONS))                      \
    X(cuLibraryUnload, (CUlibrary))                                                                \
    X(cuKernelGetFunction, (CUfunction *, CUkernel))                                               \
    X(cuKernelGetName, (const char **, CUkernel))                                                  \
    X(cuFuncGetName, (const char **, CUfunction))                                                  \
    X(cuFuncGetModule, (CUmodule *, CUfunction))                                                   \
    X(cuFuncLoad, (CUfunction))                                                                    \
    X(cuFuncGetAttribute, (int *, int, CUfunction))                                                \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, CUfunction, int, size_t))               \
                                                                                                   \
    X(cuMemHostRegister_v2, (void *, size_t, unsigned))                                            \
    X(cuMemHostGetDevicePointer_v2, (CUdeviceptr *, void *, unsigned))                             \
    X(cuPointerGetAttributes, (unsigned, int *, void **, CUdeviceptr))                             \
    X(cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR *, void *))                              \
    X(cuMemGetInfo_v2, (size_t *, size_t *))                                                       \
    X(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                                      \
    X(cuMemAllocPitch_v2, (CUdeviceptr *, size_t *, size_t, size_t, unsigned))                     \
    X(cuMemAllocManaged, (CUdeviceptr *, size_t, unsigned))                                        \
    X(cuMemAllocAsync, (CUdeviceptr *, size_t, CUstream))                                          \
    X(cuMemAllocAsync_ptsz, (CUdeviceptr *, size_t, CUstream))                                     \
    X(cuMemAllocFromPoolAsync, (CUdeviceptr *, size_t, void *, CUstream))                          \
    X(cuMemAllocFromPoolAsync_ptsz, (CUdeviceptr *, size_t, void *, CUstream))                     \
    X(cuMemFree_v2, (CUdeviceptr)) \
    X(cuMemAllocHost_v2, (void **, size_t)) \
    X(cuMemHostAlloc, (void **, size_t, unsigned)) \
    X(cuMemFreeHost, (void *)) \
    X(cuMemHostUnregister, (void *)) \
    X(cuMemSetAccess, (CUdeviceptr, size_t, const void *, size_t)) \
    X(cuMemUnmap, (CUdeviceptr, size_t)) \
    X(cuMemRelease, (unsigned long long)) \
    X(cuMemCreate, (void *, size_t, const void *, unsigned long long))                             \
    X(cuArrayCreate_v2, (void *, const void *))                                                    \
    X(cuArray3DCreate_v2, (void *, const void *))                                                  \
    X(cuMipmappedArrayCreate, (void *, const void *, unsigned))                                    \
                                                                                                   \
    X(cuStreamDestroy, (CUstream))                                                                 \
    X(cuStreamDestroy_v2, (CUstream))                                                              \
    X(cuStreamGetCtx, (CUstream, CUcontext *))                                                     \
    X(cuStreamGetFlags, (CUstream, unsigned *))                                                    \
    X(cuStreamIsCapturing, (CUstream, int *))                                                      \
    X(cuStreamGetCaptureInfo_v2,                                                                   \
      (CUstream, int *, uint64_t *, CUgraph *, const CUgraphNode **, size_t *))                    \
    X(cuStreamGetCaptureInfo_v3, (CUstream, int *, uint64_t *, CUgraph *, const CUgraphNode **,    \
                                  const CUgraphEdgeData **, size_t *))                             \
    X(cuStreamQuery, (CUstream))                                                                   \
    X(cuStreamQuery_ptsz, (CUstream))                                                              \
    X(cuStreamBeginCapture_v2, (CUstream, int))                                                    \
    X(cuStreamBeginCapture_v2_ptsz, (CUstream, int))                                               \
    X(cuStreamBeginCaptureToGraph, (CUstream, CUgraph, const void *, const void *, size_t, int))   \
    X(cuStreamBeginCaptureToGraph_ptsz,                                                            \
      (CUstream, CUgraph, const void *, const void *, size_t, int))                                \
    X(cuStreamEndCapture, (CUstream, CUgraph *))                                                   \
    X(cuStreamEndCapture_ptsz, (CUstream, CUgraph *))                                              \
    X(cuEventCreate, (CUevent *, unsigned))                                                        \
    X(cuEventDestroy_v2, (CUevent))                                                                \
    X(cuEventDestroy, (CUevent))                                                                   \
    X(cuEventRecord, (CUevent, CUstream))                                                          \
    X(cuEventRecord_ptsz, (CUevent, CUstream))                                                     \
    X(cuEventRecordWithFlags, (CUevent, CUstream, unsigned))                                       \
    X(cuEventRecordWithFlags_ptsz, (CUevent, CUstream, unsigned))                                  \
    X(cuStreamWaitEvent, (CUstream, CUevent, unsigned))                                            \
    X(cuStreamWaitEvent_ptsz, (CUstream, CUevent, unsigned))                                       \
    X(cuEventQuery, (CUevent))                                                                     \
    X(cuEventElapsedTime, (float *, CUevent, CUevent))                                             \
    X(cuEventElapsedTime_v2, (float *, CUevent, CUevent))                                          \
                                                                                                   \
    X(cuCtxSynchronize, (void))                                                                    \
    X(cuCtxSynchronize_v2, (CUcontext))                                                            \
    X(cuEventSynchronize, (CUevent))                                                               \
    X(cuStreamSynchronize, (CUstream))                                                             \
    X(cuStreamSynchronize_ptsz, (CUstream))                                                        \
                                                                                                   \
    X(cuLaunchKernel, (CUfunction, KT_GRID_AND_BLOCK, unsigned, CUstream, void **, void **))       \
    X(cuLaunchKernel_ptsz, (CUfunction, KT_GRID_AND_BLOCK, unsigned, CUstream, void **, void **))  \
    X(cuLaunchKernelEx, (const CUlaunchConfig *, CUfunction, void **, void **))                    \
    X(cuLaunchKernelEx_ptsz, (const CUlaunchConfig *, CUfunction, void **, void **))               \
    X(cuLaunchCooperativeKernel, (CUfunction, KT_GRID_AND_BLOCK, unsigned, CUstream, void **))     \
    X(cuLaunchCooperativeKernel_ptsz, (CUfunction, KT_GRID_AND_BLOCK, unsigned, CUstream, void **))\
    X(cuLaunchCooperativeKernelMultiDevice, (CUDA_LAUNCH_PARAMS *, unsigned, unsigned))            \
    X(cuLaunch, (CUfunction))                                                                      \
    X(cuLaunchGrid, (CUfunction, int, int))                                                        \
    X(cuLaunchGridAsync, (CUfunction, int, int, CUstream))                                         \
    X(cuGraphLaunch, (CUgraphExec, CUstream))                                                      \
    X(cuGraphLaunch_ptsz, (CUgraphExec, CUstream))                                                 \
    X(cuGraphUpload, (CUgraphExec, CUstream))                                                      \
    X(cuGraphUpload_ptsz, (CUgraphExec, CUstream))                                                 \
                                                                                                   \
    X(cuGraphClone, (CUgraph *, CUgraph))                                                          \
    X(cuGraphDestroy, (CUgraph))                                                                   \
    X(cuGraphGetNodes, (CUgraph, CUgraphNode *, size_t *))                                         \
    X(cuGraphNodeGetDependencies, (CUgraphNode, CUgraphNode *, size_t *))                          \
    X(cuGraphNodeGetDependencies_v2, (CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *))    \
    X(cuGraphAddDependencies, (CUgraph, const CUgraphNode *, const CUgraphNode *, size_t))         \
    X(cuGraphAddDependencies_v2,                                                                   \
      (CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t))        \
    X(cuGraphRemoveDependencies, (CUgraph, const CUgraphNode *, const CUgraphNode *, size_t))      \
    X(cuGraphRemoveDependencies_v2,                                                                \
      (CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t))        \
    X(cuGraphAddKernelNode,                                                                        \
      (CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_KERNEL_NODE_PARAMS *))      \
    X(cuGraphNodeGetType, (CUgraphNode, int *))                                                    \
    X(cuGraphKernelNodeGetParams, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS *))                        \
    X(cuGraphKernelNodeGetParams_v2, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS *))                     \
    X(cuGraphKernelNodeGetAttribute, (CUgraphNode, int, CUlaunchAttributeValue *))                 \
    X(cuGraphMemcpyNodeGetParams, (CUgraphNode, CUDA_MEMCPY3D *))                                  \
    X(cuGraphMemsetNodeGetParams, (CUgraphNode, CUDA_MEMSET_NODE_PARAMS *))                        \
    X(cuGraphChildGraphNodeGetGraph, (CUgraphNode, CUgraph *))                                     \
                                                                                                   \
    X(cuGraphInstantiate, (CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t))                 \
    X(cuGraphInstantiate_v2, (CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t))              \
    X(cuGraphInstantiateWithFlags, (CUgraphExec *, CUgraph, unsigned long long))                   \
    X(cuGraphInstantiateWithParams, (CUgraphExec *, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS *))     \
    X(cuGraphInstantiateWithParams_ptsz, (CUgraphExec *, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS *))\
    X(cuGraphExecDestroy, (CUgraphExec))                                                           \
    X(cuGraphExecUpdate, (CUgraphExec, CUgraph, CUgraphNode *, void *))                            \
    X(cuGraphExecUpdate_v2, (CUgraphExec, CUgraph, void *))                                        \
    X(cuGraphNodeSetEnabled, (CUgraphExec, CUgraphNode, unsigned))                                 \
    X(cuGraphExecChildGraphNodeSetParams, (CUgraphExec, CUgraphNode, CUgraph))                     \
                                                                                                   \
    /* Each setter for an executable, then the one that makes the same change to a graph. */       \
    X(cuGraphExecNodeSetParams, (CUgraphExec, CUgraphNode, CUgraphNodeParams *))                   \
    X(cuGraphNodeSetParams, (CUgraphNode, CUgraphNodeParams *))                                    \
    X(cuGraphExecKernelNodeSetParams, (CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)) \
    X(cuGraphKernelNodeSetParams, (CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *))                  \
    X(cuGraphExecKernelNodeSetParams_v2,                                                           \
      (CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *))                                 \
    X(cuGraphKernelNodeSetParams_v2, (CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *))               \
    X(cuGraphExecMemcpyNodeSetParams, (CUgraphExec, CUgraphNode, const void *, CUcontext))         \
    X(cuGraphMemcpyNodeSetParams, (CUgraphNode, const void *))                                     \
    X(cuGraphExecMemsetNodeSetParams, (CUgraphExec, CUgraphNode, const void *, CUcontext))         \
    X(cuGraphMemsetNodeSetParams, (CUgraphNode, const void *))                                     \
    X(cuGraphExecHostNodeSetParams, (CUgraphExec, CUgraphNode, const void *))                      \
    X(cuGraphHostNodeSetParams, (CUgraphNode, const void *))                                       \
    X(cuGraphExecEventRecordNodeSetEvent, (CUgraphExec, CUgraphNode, CUevent))                     \
    X(cuGraphEventRecordNodeSetEvent, (CUgraphNode, CUevent))                                      \
    X(cuGraphExecEventWaitNodeSetEvent, (CUgraphExec, CUgraphNode, CUevent))                       \
    X(cuGraphEventWaitNodeSetEvent, (CUgraphNode, CUevent))                                        \
    X(cuGraphExecExternalSemaphoresSignalNodeSetParams, (CUgraphExec, CUgraphNode, const void *))  \
    X(cuGraphExternalSemaphoresSignalNodeSetParams, (CUgraphNode, const void *))                   \
    X(cuGraphExecExternalSemaphoresWaitNodeSetParams, (CUgraphExec, CUgraphNode, const void *))    \
    X(cuGraphExternalSemaphoresWaitNodeSetParams, (CUgraphNode, const void *))                     \
    X(cuGraphExecBatchMemOpNodeSetParams, (CUgraphExec, CUgraphNode, const void *))                \
    X(cuGraphBatchMemOpNodeSetParams, (CUgraphNode, const void *))
/* clang-format on */
