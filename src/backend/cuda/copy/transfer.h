/* What a copy or a fill moves, and from which memory to which. Any thread.
 * Those that take the program's arguments accept bad ones, which the driver is about to refuse. */
#pragma once

#include "backend/cuda/driver.h"
#include "core/live/kernels.h"

/* So many copies by one route, or one fill. With no bytes, nothing runs. */
struct kt_transfer {
    enum kt_kind kind;
    struct kt_route route; /* From host to host, it has no direction. */
    /* The driver runs it as a kernel: a fill, or one row within a device's own memory. */
    bool is_kernel;
    uint64_t count, bytes;
};

/* One end of a copy, as the program named it. The driver knows best where an address lies. */
struct kt_copy_end {
    int memory_type;
    CUdeviceptr address;
    CUcontext context; /* Of an array in a copy between peers; else NULL. */
};

#define KT_HOST(pointer) ((struct kt_copy_end){CU_MEMORYTYPE_HOST, (uintptr_t)(pointer)})
#define KT_DEVICE(address) ((struct kt_copy_end){CU_MEMORYTYPE_DEVICE, address})
#define KT_UNIFIED(address) ((struct kt_copy_end){CU_MEMORYTYPE_UNIFIED, address})
#define KT_ARRAY ((struct kt_copy_end){CU_MEMORYTYPE_ARRAY})

struct kt_transfer kt_transfer_copy(struct kt_copy_end to, struct kt_copy_end from, uint64_t bytes);
struct kt_transfer kt_transfer_2d(const CUDA_MEMCPY2D *copy);
struct kt_transfer kt_transfer_3d(const CUDA_MEMCPY3D *copy);
struct kt_transfer kt_transfer_3d_peer(const CUDA_MEMCPY3D_PEER *copy);
struct kt_transfer kt_transfer_fill(uint64_t bytes);
struct kt_transfer kt_transfer_fill_node(const CUDA_MEMSET_NODE_PARAMS *fill);

/* All that one call of the driver's moves: a transfer for each route that it takes. */
struct kt_batch {
    uint32_t length;
    bool is_list; /* The call takes a list of copies, whose order the driver chooses. */
    /* How the driver runs it, from kt_batch_classify(). */
    bool is_kernel; /* It can be timed as one. */
    bool is_inline; /* It waits for its turn in the kernels' hardware queue, and holds that up. */
    bool may_block; /* The call may wait for the GPU. */
    bool awaits_stream; /* It does, at least for the stream's earlier work. */
    bool drains;        /* It does, until the copy has ended. */
    struct kt_transfer transfers[2 * KT_DIRECTION_COUNT];
};

void kt_batch_add(struct kt_batch *batch, struct kt_transfer transfer);
void kt_batch_add_copies(struct kt_batch *batch, const CUdeviceptr *to, const CUdeviceptr *from,
                         const size_t *sizes, size_t count);
void kt_batch_add_3d(struct kt_batch *batch, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count);

/* For a batch that is not empty. `is_synchronous` is true of the functions with no stream. */
void kt_batch_classify(struct kt_batch *batch, bool is_synchronous);

/* The host moves these bytes itself, inside the call that launches them. */
static inline bool kt_transfer_needs_host(const struct kt_transfer *transfer)
{
    return transfer->route.pageable ||
           (transfer->kind == KT_KIND_COPY && transfer->route.direction == KT_DIRECTION_NONE);
}

/* Of its row on that device, at the mean size of its copies. `grouped` is as in kt_shape_flag. */
struct kt_shape *kt_transfer_shape(const struct kt_transfer *transfer, uint32_t device,
                                   bool grouped);
