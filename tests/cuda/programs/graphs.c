/* Graphs in their many forms. */
#include "programs/program.h"

#include <stdatomic.h>

enum { REPLAYS = 10 };

static CUgraphExec instantiate_by(int variant, CUgraph graph, CUstream stream)
{
    CUgraphExec executable;
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD, stream};
    if (variant == 0)
        CU(cuGraphInstantiate, &executable, graph, NULL, NULL, 0);
    else if (variant == 1)
        CU(cuGraphInstantiate_v2, &executable, graph, NULL, NULL, 0);
    else if (variant == 2)
        CU(cuGraphInstantiateWithParams, &executable, graph, &parameters);
    else if (variant == 3)
        CU(cuGraphInstantiateWithFlags, &executable, graph,
           CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    else
        CU(cuGraphInstantiateWithFlags, &executable, graph,
           CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    return executable;
}

/* Each way to instantiate, with the source graph destroyed before the first replay. */
SCENARIO(captured)
{
    struct kernel *brief = KERNEL("short"), *lengthy = KERNEL("long", .in_library = true);
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr scratch = new_memory(4);
    for (int variant = 0; variant < 5; variant++) {
        begin_capture(stream);
        ENQUEUE(brief, stream, {.spin_ns = 20 * US, .value = 1});
        CU(cuMemsetD32Async, scratch, 9, 1, stream);
        ENQUEUE(lengthy, stream, {.spin_ns = 200 * US, .operand = scratch}, .method = EXTENDED);
        ENQUEUE(brief, stream, {.spin_ns = 20 * US, .value = 2});
        CUgraph graph = end_capture(stream);
        CUgraphExec executable = instantiate_by(variant, graph, stream);
        CU(cuGraphDestroy, graph);

        LAUNCH(brief, stream, {.spin_ns = 20 * US, .value = 3});
        for (int i = 0; i < REPLAYS; i++) {
            replay(executable, stream);
            expect(brief, 1), expect(lengthy, 9), expect(brief, 2);
        }
        CU(cuGraphExecDestroy, executable);
    }
}

/* A diamond whose nodes are added last to first. */
SCENARIO(branches)
{
    struct kernel *ends = KERNEL("ends"), *left = KERNEL("left"), *right = KERNEL("right");
    CUgraph graph = new_graph();
    CUgraphNode last = add_kernel(graph, NULL, NODE(ends, .spin_ns = 20 * US, .value = 2));
    CUgraphNode a = add_kernel(graph, NULL, NODE(left, .spin_ns = 200 * US));
    CUgraphNode b = add_kernel(graph, NULL, NODE(right, .spin_ns = 60 * US));
    CUgraphNode first = add_kernel(graph, NULL, NODE(ends, .spin_ns = 20 * US, .value = 1));
    CU(cuGraphAddDependencies, graph, (CUgraphNode[]){a, b, first, first},
       (CUgraphNode[]){last, last, a, b}, 4);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < REPLAYS; i++) {
        replay(executable, NULL);
        expect(ends, 1), expect(left, 0), expect(right, 0), expect(ends, 2);
    }
    destroy(executable, graph);
}

/* A capture that forks into a second stream. Each branch waits for the other to start. */
SCENARIO(forked_capture)
{
    struct kernel *left = KERNEL("left"), *right = KERNEL("right");
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING), side = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr words = new_memory(8);
    CUevent event;
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);

    begin_capture(stream);
    CU(cuMemsetD32Async, words, 0, 2, stream);
    CU(cuEventRecord, event, stream);
    CU(cuStreamWaitEvent, side, event, 0);
    ENQUEUE(left, stream, {.signal = words, .await = words + 4});
    ENQUEUE(right, side, {.signal = words + 4, .await = words});
    CU(cuEventRecord, event, side);
    CU(cuStreamWaitEvent, stream, event, 0);
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < REPLAYS; i++) {
        replay(executable, stream);
        expect(left, 0), expect(right, 0);
    }
    destroy(executable, graph);
}

/* One graph embedded twice, in a graph that is itself embedded. */
SCENARIO(children)
{
    struct kernel *inner = KERNEL("inner"), *outer = KERNEL("outer", .in_library = true);
    CUgraph leaf = new_graph(), middle = new_graph(), graph = new_graph();
    CUgraphNode node;
    add_kernel(leaf, NULL, NODE(inner, .spin_ns = 20 * US, .value = 1));
    CU(cuGraphAddChildGraphNode, &node, middle, NULL, 0, leaf);
    node = add_kernel(middle, node, NODE(inner, .spin_ns = 20 * US, .value = 2));
    CU(cuGraphAddChildGraphNode, &node, middle, &(CUgraphNode){node}, 1, leaf);
    node = add_kernel(graph, NULL, NODE(outer, .spin_ns = 60 * US));
    CU(cuGraphAddChildGraphNode, &node, graph, &(CUgraphNode){node}, 1, middle);
    CU(cuGraphDestroy, leaf);
    CU(cuGraphDestroy, middle);

    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < REPLAYS; i++) {
        replay(executable, NULL);
        expect(outer, 0), expect(inner, 1), expect(inner, 2), expect(inner, 1);
    }
    destroy(executable, graph);
}

/* COUNT replays that change stream with no wait: only the driver keeps them in order. */
SCENARIO(two_streams)
{
    struct kernel *kernel = KERNEL("ordered");
    CUstream streams[] = {new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING)};
    CUdeviceptr address;
    uint32_t *words = new_host_words(&address);
    CUgraph graph = new_graph();
    CUgraphNode first = add_kernel(graph, NULL, NODE(kernel, .value = 1));
    add_kernel(graph, first, NODE(kernel, .await = address, .spin_ns = 20 * US, .value = 2));
    CUgraphExec executable = instantiate(graph);

    for (long i = 0; i < number(0); i++) {
        CU(cuGraphLaunch, executable, streams[i % 2]);
        expect(kernel, 1), expect(kernel, 2);
        /* Each batch is held at its first replay, so that one which overtakes it shows. */
        if (i % 5 == 4 || i == number(0) - 1) {
            __atomic_store_n(words, 1, __ATOMIC_RELEASE);
            CU(cuCtxSynchronize);
            __atomic_store_n(words, 0, __ATOMIC_RELEASE);
        }
    }
    destroy(executable, graph);
}

/* The body never runs. */
static void add_conditional(CUgraph graph, CUgraphNode after, const struct kernel *body)
{
    CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUgraphNode node;
    CU(cuGraphConditionalHandleCreate, &parameters.conditional.handle, graph, body->context, 0,
       CU_GRAPH_COND_ASSIGN_DEFAULT);
    parameters.conditional.type = CU_GRAPH_COND_TYPE_IF;
    parameters.conditional.size = 1;
    parameters.conditional.ctx = body->context;
    CU(cuGraphAddNode, &node, graph, &after, 1, &parameters);
    add_kernel(parameters.conditional.phGraph_out[0], NULL, NODE(body, 0));
}

/* Two kernels and a part that rules out a copy: "allocation", "conditional", "device-launch" or
 * "device-updatable". */
SCENARIO(uncopyable)
{
    struct kernel *kernel = KERNEL("inside"), *body = KERNEL("body");
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    begin_capture(stream);
    ENQUEUE(kernel, stream, {.spin_ns = 100 * US, .value = 1},
            .method = word_is(0, "device-updatable") ? DEVICE_UPDATABLE : PLAIN);
    ENQUEUE(kernel, stream, {.spin_ns = 100 * US, .value = 2});
    CUgraph graph = end_capture(stream);
    CUgraphNode nodes[2];
    CU(cuGraphGetNodes, graph, nodes, &(size_t){2});
    if (word_is(0, "allocation"))
        add_allocation(graph, nodes[1]);
    if (word_is(0, "conditional"))
        add_conditional(graph, nodes[1], body);

    CUgraphExec executable;
    CU(cuGraphInstantiateWithFlags, &executable, graph,
       word_is(0, "device-launch") ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0);
    CU(cuGraphUpload, executable, stream);
    for (int i = 0; i < REPLAYS; i++) {
        replay(executable, stream);
        expect(kernel, 1), expect(kernel, 2);
    }
    destroy(executable, graph);
}

static void set_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}

/* As NCCL does, it waits for a user object to go once it has destroyed its graphs. */
SCENARIO(user_object)
{
    static atomic_bool released;
    struct kernel *kernel = KERNEL("owner");
    CUgraph graph = new_graph();
    CUuserObject object;
    add_kernel(graph, NULL, NODE(kernel, .spin_ns = 20 * US));
    CU(cuUserObjectCreate, &object, &released, set_flag, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    CU(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < REPLAYS; i++) {
        CU(cuGraphLaunch, executable, NULL);
        expect(kernel, 0);
    }
    CHECK(!released);
    destroy(executable, graph);
    CU(cuCtxSynchronize);
    for (uint64_t start_ns = now_ns(); !released; sleep_ns(MS))
        CHECK(now_ns() - start_ns < 10000ULL * MS);
}

/* COUNT executables, each destroyed while its only replay is still running. The next is made
 * when the GPU is "idle" again, or at once. */
SCENARIO(short_lived_graphs)
{
    struct kernel *kernels[] = {KERNEL("even"), KERNEL("odd")};
    for (long i = 0; i < number(0); i++) {
        CUgraph graph = new_graph();
        add_kernel(graph, NULL, NODE(kernels[i % 2], .spin_ns = 20 * US, .value = i));
        CUgraphExec executable = instantiate(graph);
        CU(cuGraphLaunch, executable, NULL);
        expect(kernels[i % 2], i);
        destroy(executable, graph);
        if (word_is(1, "idle"))
            CU(cuCtxSynchronize);
    }
}

/* COUNT replays of a chain of 20 kernels. */
SCENARIO(many_replays)
{
    enum { KERNELS = 20 };
    struct kernel *kernel = KERNEL("link");
    CUgraph graph = new_graph();
    CUgraphNode last = NULL;
    for (int i = 0; i < KERNELS; i++)
        last = add_kernel(graph, last, NODE(kernel, .spin_ns = 5 * US, .value = i));
    CUgraphExec executable = instantiate(graph);
    for (long i = 0; i < number(0) * KERNELS; i++) {
        if (i % KERNELS == 0)
            replay(executable, NULL);
        expect(kernel, i % KERNELS);
    }
    destroy(executable, graph);
}
