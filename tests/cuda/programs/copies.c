/* Copies and fills. A scenario prints how many it made by each route, and their bytes. */
#include "ktrace.h"
#include "programs/program.h"

#include <stdio.h>
#include <stdlib.h>

enum { KIB = 1 << 10, WIDTH = 64, HEIGHT = 4, DEPTH = 2, PITCH = 512, ROOM = 64 * KIB };
/* Each takes about 1 ms on an H100, and on the fake driver. */
enum { LARGE_PINNED = 48 * MIB, LARGE_PAGEABLE = 10 * MIB };

enum route { UP, UP_PAGEABLE, DOWN, DOWN_PAGEABLE, WITHIN, PEER, ON_HOST, FILL, ROUTES };

static struct {
    long calls, bytes;
} made[ROUTES];

static void count(enum route route, size_t bytes)
{
    made[route].calls++;
    made[route].bytes += (long)bytes;
}

#define MOVE(route, bytes, ...) (CU(__VA_ARGS__), count(route, bytes))

static void print_routes(void)
{
    static const char *const names[] = {"copy host-to-device",   "copy host-to-device (pageable)",
                                        "copy device-to-host",   "copy device-to-host (pageable)",
                                        "copy device-to-device", "copy peer",
                                        "copy host-to-host",     "fill"};

    CU(cuCtxSynchronize);
    for (int route = 0; route < ROUTES; route++)
        if (made[route].calls)
            printf("moved %ld %ld %s\n", made[route].calls, made[route].bytes, names[route]);
}

struct buffers {
    CUdeviceptr device, other;
    char *pinned, *pageable;
    CUstream stream;
};

static struct buffers new_buffers(size_t bytes, CUstream stream)
{
    struct buffers buffers = {.pageable = calloc(1, bytes), .stream = stream};
    CHECK(buffers.pageable);
    CU(cuMemAlloc_v2, &buffers.device, bytes);
    CU(cuMemAlloc_v2, &buffers.other, bytes);
    CU(cuMemHostAlloc, (void **)&buffers.pinned, bytes, 0);
    return buffers;
}

static void finish(struct buffers buffers)
{
    print_routes();
    free(buffers.pageable);
}

/* A kernel's tally is cleared with a fill, and collected with a copy. */
static struct kernel *new_counted_kernel(const char *name)
{
    count(FILL, sizeof(struct tally));
    count(DOWN_PAGEABLE, sizeof(struct tally));
    return KERNEL(name);
}

static CUarray new_array(size_t height)
{
    CUarray array;
    CU(cuArrayCreate_v2, &array, &(CUDA_ARRAY_DESCRIPTOR){WIDTH, height, CU_AD_FORMAT_FLOAT, 2});
    return array;
}

static void copy_rows(struct buffers b)
{
    CUdeviceptr pinned = (uintptr_t)b.pinned, pageable = (uintptr_t)b.pageable, managed;
    CUcontext context;

    CU(cuCtxGetCurrent, &context);
    CU(cuMemAllocManaged, &managed, ROOM, CU_MEM_ATTACH_GLOBAL);
    memcpy(b.pageable, "through the device", 19);
    MOVE(UP_PAGEABLE, 19, cuMemcpyHtoDAsync_v2, b.device, b.pageable, 19, b.stream);
    b.pageable[0] = '\0';
    MOVE(WITHIN, 20, cuMemcpyDtoDAsync_v2, b.other, b.device, 20, b.stream);
    MOVE(DOWN_PAGEABLE, 21, cuMemcpyDtoHAsync_v2, b.pageable, b.other, 21, b.stream);
    CHECK(strcmp(b.pageable, "through the device") == 0);

    MOVE(UP, ROOM, cuMemcpyHtoDAsync_v2, b.device, b.pinned, ROOM, b.stream);
    MOVE(DOWN, 22, cuMemcpyDtoHAsync_v2, b.pinned, b.device, 22, b.stream);
    MOVE(UP, 23, cuMemcpyHtoD_v2, b.device, b.pinned, 23);
    MOVE(DOWN_PAGEABLE, 24, cuMemcpyDtoH_v2, b.pageable, b.device, 24);
    MOVE(WITHIN, 25, cuMemcpyDtoD_v2, b.device, b.other, 25);
    MOVE(UP_PAGEABLE, 26, cuMemcpy, b.device, pageable, 26);
    MOVE(DOWN, 27, cuMemcpyAsync, pinned, b.device, 27, b.stream);
    MOVE(ON_HOST, 28, cuMemcpyAsync, pinned, pageable, 28, b.stream);
    MOVE(WITHIN, 29, cuMemcpyAsync, b.device, managed, 29, b.stream);
    MOVE(UP, 30, cuMemcpyDtoD_v2, b.device, pinned, 30);
    MOVE(WITHIN, 31, cuMemcpyPeer, b.device, context, b.other, context, 31);
    MOVE(WITHIN, 32, cuMemcpyPeerAsync, b.device, context, b.other, context, 32, b.stream);
}

static void copy_arrays(struct buffers b)
{
    CUarray array = new_array(0), other = new_array(0);

    MOVE(UP_PAGEABLE, 8, cuMemcpyHtoA_v2, array, 0, b.pageable, 8);
    MOVE(UP, 16, cuMemcpyHtoAAsync_v2, array, 8, b.pinned, 16, b.stream);
    MOVE(DOWN_PAGEABLE, 24, cuMemcpyAtoH_v2, b.pageable, array, 0, 24);
    MOVE(DOWN, 32, cuMemcpyAtoHAsync_v2, b.pinned, array, 0, 32, b.stream);
    MOVE(WITHIN, 40, cuMemcpyDtoA_v2, array, 0, b.device, 40);
    MOVE(WITHIN, 48, cuMemcpyAtoD_v2, b.device, array, 0, 48);
    MOVE(WITHIN, 56, cuMemcpyAtoA_v2, other, 0, array, 0, 56);
}

#define FROM_HOST(pointer) .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = (pointer)
#define FROM_DEVICE(address) .srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = (address)
#define TO_HOST(pointer) .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = (pointer)
#define TO_DEVICE(address) .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = (address)
#define PLANE .srcPitch = PITCH, .dstPitch = PITCH, .WidthInBytes = WIDTH, .Height = HEIGHT
#define BOX PLANE, .srcHeight = HEIGHT, .dstHeight = HEIGHT, .Depth = DEPTH

static void copy_boxes(struct buffers b)
{
    enum { AREA = WIDTH * HEIGHT, VOLUME = AREA * DEPTH };
    CUDA_MEMCPY3D_PEER peers = {FROM_DEVICE(b.other), TO_DEVICE(b.device), BOX};

    MOVE(UP_PAGEABLE, AREA, cuMemcpy2D_v2,
         &(CUDA_MEMCPY2D){FROM_HOST(b.pageable), TO_DEVICE(b.device), PLANE});
    MOVE(WITHIN, AREA, cuMemcpy2DUnaligned_v2,
         &(CUDA_MEMCPY2D){FROM_DEVICE(b.other), TO_DEVICE(b.device), PLANE});
    MOVE(UP, AREA, cuMemcpy2DAsync_v2,
         &(CUDA_MEMCPY2D){FROM_HOST(b.pinned), .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = new_array(HEIGHT), PLANE},
         b.stream);
    MOVE(DOWN_PAGEABLE, VOLUME, cuMemcpy3D_v2,
         &(CUDA_MEMCPY3D){FROM_DEVICE(b.device), TO_HOST(b.pageable), BOX});
    MOVE(DOWN, VOLUME, cuMemcpy3DAsync_v2,
         &(CUDA_MEMCPY3D){FROM_DEVICE(b.device), TO_HOST(b.pinned), BOX}, b.stream);
    CU(cuCtxGetCurrent, &peers.srcContext);
    peers.dstContext = peers.srcContext;
    MOVE(WITHIN, VOLUME, cuMemcpy3DPeer, &peers);
    MOVE(WITHIN, VOLUME, cuMemcpy3DPeerAsync, &peers, b.stream);
}

static void copy_batches(struct buffers b)
{
    CUdeviceptr pinned = (uintptr_t)b.pinned;
    CUdeviceptr to[] = {b.device, b.device + KIB, pinned + 2 * KIB};
    CUdeviceptr from[] = {pinned, pinned + KIB, b.other};
    size_t sizes[] = {100, 200, 400}, first = 0, culprit;
    CUmemcpyAttributes hints = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CUDA_MEMCPY3D_BATCH_OP box = {{CU_MEMCPY_OPERAND_TYPE_POINTER, {.ptr = {pinned}}},
                                  {CU_MEMCPY_OPERAND_TYPE_ARRAY, {.array = {new_array(HEIGHT)}}},
                                  {WIDTH, HEIGHT, 1},
                                  CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CUstream stream = new_stream(0);

    CU(cuMemcpyBatchAsync, to, from, sizes, 2, &hints, &first, 1, &culprit, stream);
    count(UP, 100), count(UP, 200);
    CU(cuMemcpyBatchAsync_v2, to, from, sizes, 3, &hints, &first, 1, stream);
    count(UP, 100), count(UP, 200), count(DOWN, 400);
    MOVE(UP, 2 * sizeof(float) * WIDTH * HEIGHT, cuMemcpy3DBatchAsync_v2, 1, &box, 0, stream);
    box.dst = (CUmemcpy3DOperand){CU_MEMCPY_OPERAND_TYPE_POINTER, {.ptr = {b.device}}};
    MOVE(UP, WIDTH * HEIGHT, cuMemcpy3DBatchAsync, 1, &box, &culprit, 0, stream);
}

#define FILLS(bits)                                                                     \
    MOVE(FILL, 10 * (bits) / 8, cuMemsetD##bits##_v2, b.device, 1, 10);                 \
    MOVE(FILL, 11 * (bits) / 8, cuMemsetD##bits##Async, b.device, 1, 11, b.stream);     \
    MOVE(FILL, 12 * 3 * (bits) / 8, cuMemsetD2D##bits##_v2, b.device, PITCH, 1, 12, 3); \
    MOVE(FILL, 13 * 3 * (bits) / 8, cuMemsetD2D##bits##Async, b.device, PITCH, 1, 13, 3, b.stream)

/* Each function once, and calls that move nothing. */
SCENARIO(every_copy)
{
    struct buffers b = new_buffers(ROOM, NULL);

    copy_rows(b);
    copy_arrays(b);
    copy_boxes(b);
    FILLS(8);
    FILLS(16);
    FILLS(32);
    if (driver_version >= 13000)
        copy_batches(b);
    CU(cuMemcpyHtoDAsync_v2, b.device, b.pinned, 0, b.stream);
    CHECK(ATTEMPT(cuMemcpyDtoDAsync_v2, 0, b.device, 8, b.stream) == CUDA_ERROR_INVALID_VALUE);
    CHECK(ATTEMPT(cuMemcpyHtoD_v2, 0, b.pinned, 8) == CUDA_ERROR_INVALID_VALUE);
    CHECK(ATTEMPT(cuMemcpy2D_v2, NULL) == CUDA_ERROR_INVALID_VALUE);
    finish(b);
}

SCENARIO(peer_copy)
{
    struct buffers b = new_buffers(ROOM, NULL);
    CUcontext far = use_primary(1);
    CUdeviceptr remote;

    CU(cuMemAlloc_v2, &remote, ROOM);
    CUcontext near = use_primary(0);
    MOVE(PEER, ROOM, cuMemcpyPeerAsync, remote, far, b.device, near, ROOM, NULL);
    MOVE(PEER, KIB, cuMemcpy, b.device, remote, KIB);
    finish(b);
}

static void move_large(struct buffers b, const char *way)
{
    if (strcmp(way, "up") == 0)
        MOVE(UP, LARGE_PINNED, cuMemcpyHtoDAsync_v2, b.device, b.pinned, LARGE_PINNED, b.stream);
    else if (strcmp(way, "down") == 0)
        MOVE(DOWN, LARGE_PINNED, cuMemcpyDtoHAsync_v2, b.pinned, b.device, LARGE_PINNED, b.stream);
    else if (strcmp(way, "up-pageable") == 0)
        MOVE(UP_PAGEABLE, LARGE_PAGEABLE, cuMemcpyHtoDAsync_v2, b.device, b.pageable,
             LARGE_PAGEABLE, b.stream);
    else if (strcmp(way, "down-pageable") == 0)
        MOVE(DOWN_PAGEABLE, LARGE_PAGEABLE, cuMemcpyDtoH_v2, b.pageable, b.device, LARGE_PAGEABLE);
    else
        MOVE(WITHIN, LARGE_PINNED, cuMemcpyDtoDAsync_v2, b.device, b.other, LARGE_PINNED, b.stream);
}

/* STEPS of a 3 ms kernel, a large copy in a WAY of move_large, a 1 ms kernel and a wait. The copy
 * gets a scope. With "timed", the program has its own events around the copy. */
SCENARIO(copying_steps)
{
    struct kernel *kernel = new_counted_kernel("compute");
    struct buffers b = new_buffers(LARGE_PINNED, NULL);
    CUevent start = new_event(0), end = new_event(0);
    bool is_timed = word_is(2, "timed");
    long steps = number(0), copies_ns[100];
    float ms = 0;

    CHECK(steps <= (long)LENGTH(copies_ns));
    for (long step = 0; step < steps; step++) {
        LAUNCH(kernel, b.stream, {.spin_ns = 3 * MS});
        if (is_timed)
            CU(cuEventRecord, start, b.stream);
        ktrace_push("transfer");
        move_large(b, word(1));
        ktrace_pop();
        if (is_timed)
            CU(cuEventRecord, end, b.stream);
        LAUNCH(kernel, b.stream, {.spin_ns = 1 * MS});
        CU(cuStreamSynchronize, b.stream);
        if (is_timed)
            CU(cuEventElapsedTime, &ms, start, end);
        copies_ns[step] = (long)(ms * MS);
    }
    print_spread("copy_ns", copies_ns, (size_t)steps);
    finish(b);
}

/* A copy in a WAY of move_large, beside 3 ms of kernels in another stream. It comes "first", or
 * "last", or "behind" a 1 ms kernel in its own stream, or after "waiting" for one in a third. */
SCENARIO(copy_beside_kernels)
{
    enum { STEPS = 30 };
    struct kernel *kernel = new_counted_kernel("compute");
    struct buffers b = new_buffers(LARGE_PINNED, new_stream(CU_STREAM_NON_BLOCKING));
    CUstream busy = new_stream(CU_STREAM_NON_BLOCKING), third = new_stream(CU_STREAM_NON_BLOCKING);
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
    long steps_ns[STEPS];

    kernel->unordered = true;
    for (int step = 0; step < STEPS; step++) {
        uint64_t start_ns = now_ns();
        if (word_is(1, "behind") || word_is(1, "waiting"))
            LAUNCH(kernel, word_is(1, "behind") ? b.stream : third, {.spin_ns = 1 * MS});
        if (word_is(1, "waiting")) {
            CU(cuEventRecord, event, third);
            CU(cuStreamWaitEvent, b.stream, event, 0);
        }
        if (!word_is(1, "last"))
            move_large(b, word(0));
        LAUNCH(kernel, busy, {.spin_ns = 2900 * US});
        LAUNCH(kernel, busy, {.spin_ns = 100 * US});
        if (word_is(1, "last"))
            move_large(b, word(0));
        CU(cuCtxSynchronize);
        steps_ns[step] = (long)(now_ns() - start_ns);
    }
    print_spread("step_ns", steps_ns, STEPS);
    finish(b);
}

/* The second size is copied only behind a kernel, beside another stream, and so is never timed. */
SCENARIO(unread_size)
{
    struct kernel *kernel = new_counted_kernel("compute");
    struct buffers b = new_buffers(LARGE_PINNED, new_stream(CU_STREAM_NON_BLOCKING));

    move_large(b, "down");
    MOVE(DOWN, 4, cuMemcpyDtoHAsync_v2, b.pinned, b.device, 4, b.stream);
    for (int i = 0; i < 10; i++) {
        LAUNCH(kernel, b.stream, {.spin_ns = 1 * MS});
        MOVE(DOWN, 8, cuMemcpyDtoHAsync_v2, b.pinned, b.device, 8, b.stream);
    }
    finish(b);
}

struct plan {
    size_t fill_bytes, within_bytes;
    bool has_fill;
    enum route upload;
};

static void replay_and_count(CUgraphExec executable, struct kernel *kernel, struct plan plan)
{
    for (int i = 0; i < 10; i++) {
        replay(executable, NULL);
        expect_runs(kernel, 2);
        count(plan.upload, 4 * MIB), count(DOWN, MIB), count(WITHIN, plan.within_bytes);
        if (plan.has_fill)
            count(FILL, plan.fill_bytes);
    }
}

static CUgraph capture_copies(struct buffers b, struct kernel *kernel, struct plan plan)
{
    begin_capture(b.stream);
    CU(cuMemcpyHtoDAsync_v2, b.device, plan.upload == UP ? b.pinned : b.pageable, 4 * MIB,
       b.stream);
    CU(cuMemsetD8Async, b.other, 0, plan.fill_bytes, b.stream);
    ENQUEUE(kernel, b.stream, {.spin_ns = 20 * US});
    CU(cuMemcpyDtoHAsync_v2, b.pinned, b.device, MIB, b.stream);
    ENQUEUE(kernel, b.stream, {.spin_ns = 20 * US});
    CU(cuMemcpyDtoDAsync_v2, b.other, b.device, plan.within_bytes, b.stream);
    return end_capture(b.stream);
}

/* A captured graph of copies, a fill and kernels, changed in each way. It is "plain", or can only
 * be timed "whole", or starts with a copy from "pageable" memory. */
SCENARIO(graph_of_copies)
{
    struct kernel *kernel = new_counted_kernel("compute");
    struct buffers b = new_buffers(4 * MIB, new_stream(CU_STREAM_NON_BLOCKING));
    struct plan plan = {4 * KIB, 3 * MIB, true, word_is(0, "pageable") ? UP_PAGEABLE : UP};
    CUgraph graph = capture_copies(b, kernel, plan);
    CUgraphNode nodes[6];
    CUgraphExec executable;
    CUcontext context;

    CU(cuCtxGetCurrent, &context);
    CU(cuGraphGetNodes, graph, nodes, &(size_t){LENGTH(nodes)});
    CU(cuGraphInstantiateWithFlags, &executable, graph,
       word_is(0, "whole") ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0);
    replay_and_count(executable, kernel, plan);

    plan.fill_bytes = 8 * KIB, plan.within_bytes = 2 * MIB;
    CU(cuGraphExecMemsetNodeSetParams, executable, nodes[1],
       &(CUDA_MEMSET_NODE_PARAMS){b.other, 0, 0, 1, plan.fill_bytes, 1}, context);
    CU(cuGraphExecMemcpyNodeSetParams, executable, nodes[5],
       &(CUDA_MEMCPY3D){FROM_DEVICE(b.device), TO_DEVICE(b.other),
                        .WidthInBytes = plan.within_bytes, .Height = 1, .Depth = 1},
       context);
    replay_and_count(executable, kernel, plan);

    plan.fill_bytes = 12 * KIB, plan.within_bytes = MIB;
    CUgraph update = capture_copies(b, kernel, plan);
    CU(cuGraphExecUpdate_v2, executable, update, &(CUgraphExecUpdateResultInfo){0});
    CU(cuGraphDestroy, update);
    replay_and_count(executable, kernel, plan);

    plan.has_fill = false;
    CU(cuGraphNodeSetEnabled, executable, nodes[1], 0);
    replay_and_count(executable, kernel, plan);
    destroy(executable, graph);
    finish(b);
}

static void *download_in_a_loop(void *given)
{
    const struct buffers *b = given;

    use_primary(0);
    for (int i = 0; i < 100; i++)
        MOVE(DOWN_PAGEABLE, ROOM, cuMemcpyDtoH_v2, b->pageable, b->device, ROOM);
    return NULL;
}

/* One thread's blocking copies share the legacy stream with another's launches. */
SCENARIO(copying_thread)
{
    struct kernel *kernel = new_counted_kernel("compute");
    struct buffers b = new_buffers(ROOM, NULL);
    pthread_t thread = start_thread(download_in_a_loop, &b);

    for (int i = 0; i < 200; i++)
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
    CHECK(pthread_join(thread, NULL) == 0);
    finish(b);
}

/* As a first program does, it ends with a copy to the host and no other wait. */
SCENARIO(last_copy)
{
    struct buffers b = new_buffers(LARGE_PAGEABLE, NULL);
    CUdevice device;

    move_large(b, "up-pageable");
    move_large(b, "down-pageable");
    free(b.pageable);
    CU(cuCtxGetDevice, &device);
    CU(cuDevicePrimaryCtxReset_v2, device);
}
