/* Changes to executable graphs. A copy that missed one computes a wrong sum. */
#include "programs/program.h"

static void run_twice(CUgraphExec executable, struct kernel *kernel, uint64_t value)
{
    for (int i = 0; i < 2; i++) {
        replay(executable, NULL);
        if (kernel)
            expect(kernel, value);
    }
}

static CUgraph graph_of(const struct kernel *kernel, uint64_t value, CUgraphNode *node)
{
    CUgraph graph = new_graph();
    *node = add_kernel(graph, NULL, NODE(kernel, .spin_ns = 20 * US, .value = value));
    return graph;
}

static CUresult update(CUgraphExec executable, CUgraph graph, bool first_revision)
{
    CUgraphExecUpdateResultInfo info;
    CUresult result = first_revision ? ATTEMPT(cuGraphExecUpdate, executable, graph,
                                               &info.errorNode, &info.result)
                                     : ATTEMPT(cuGraphExecUpdate_v2, executable, graph, &info);
    CU(cuGraphDestroy, graph);
    return result;
}

/* COUNT updates from new graphs, then one that the driver refuses, then a setter. */
SCENARIO(updated_whole)
{
    struct kernel *kernels[] = {KERNEL("even"), KERNEL("odd")};
    CUgraphNode original, node;
    CUgraph graph = graph_of(kernels[0], 0, &original);
    CUgraphExec executable = instantiate(graph);
    run_twice(executable, kernels[0], 0);
    long last = number(0);
    for (long i = 1; i <= last; i++) {
        CHECK(update(executable, graph_of(kernels[i % 2], i, &node), i % 3 == 0) == CUDA_SUCCESS);
        run_twice(executable, kernels[i % 2], i);
    }

    CUgraph longer = graph_of(kernels[0], 1000, &node);
    add_kernel(longer, node, NODE(kernels[1], 0));
    CHECK(update(executable, longer, false) == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    run_twice(executable, kernels[last % 2], last);

    CU(cuGraphExecKernelNodeSetParams_v2, executable, original,
       &NODE(kernels[1], .spin_ns = 20 * US, .value = 77)->v2);
    run_twice(executable, kernels[1], 77);
    destroy(executable, graph);
}

SCENARIO(kernel_setters)
{
    struct kernel *first = KERNEL("first"), *second = KERNEL("second");
    struct kernel *third = KERNEL("third", .in_library = true);
    CUgraphNode node;
    CUgraph graph = graph_of(first, 1, &node);
    CUgraphExec executable = instantiate(graph), sibling = instantiate(graph);
    run_twice(executable, first, 1);

    CU(cuGraphExecKernelNodeSetParams, executable, node,
       &NODE(first, .spin_ns = 20 * US, .value = 2)->v1);
    run_twice(executable, first, 2);
    struct node *wider = NODE(second, .spin_ns = 60 * US, .value = 3);
    wider->v2.gridDimX = 8;
    CU(cuGraphExecKernelNodeSetParams_v2, executable, node, &wider->v2);
    run_twice(executable, second, 3);
    CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_KERNEL,
                                 .kernel = NODE(third, .spin_ns = 20 * US, .value = 4)->v2};
    CU(cuGraphExecNodeSetParams, executable, node, &general);
    run_twice(executable, third, 4);

    /* Neither a refused change nor one to the source graph reaches an executable. */
    wider->v2.blockDimX = 4096;
    CHECK(ATTEMPT(cuGraphExecKernelNodeSetParams_v2, executable, node, &wider->v2) != CUDA_SUCCESS);
    CU(cuGraphKernelNodeSetParams, node, &NODE(second, .value = 1000)->v1);
    run_twice(sibling, first, 1);
    CU(cuGraphExecKernelNodeSetParams, executable, node,
       &NODE(first, .spin_ns = 20 * US, .value = 5)->v1);
    run_twice(executable, first, 5);
    CU(cuGraphExecDestroy, sibling);
    destroy(executable, graph);
}

static void count_call(void *counter)
{
    __atomic_fetch_add((int *)counter, 1, __ATOMIC_SEQ_CST);
}

static void run_often(CUgraphExec executable, struct kernel *kernel, uint64_t value)
{
    for (long i = 0; i < number(0); i++)
        run_twice(executable, kernel, value);
}

/* wait for an event -> set two words -> copy one -> a kernel adds it -> host call -> record
 * It runs PAIRS times two after each change. The last node is there only if it is "recording". */
SCENARIO(other_setters)
{
    struct kernel *kernel = KERNEL("reader");
    CUcontext context = kernel->context;
    CUdeviceptr words = new_memory(16);
    CUevent awaited = new_event(CU_EVENT_DISABLE_TIMING), recorded[] = {new_event(0), new_event(0)};
    bool recording = word_is(1, "recording");
    int calls[2] = {0};
    CUDA_MEMSET_NODE_PARAMS set = {words, .value = 5, .elementSize = 4, .width = 1, .height = 1};
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = words,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = words + 8,
                          .WidthInBytes = 4,
                          .Height = 1,
                          .Depth = 1};
    CUgraph graph = new_graph();
    CUgraphNode wait, setter, copier, host, record = NULL;
    CU(cuEventRecord, awaited, NULL);
    CU(cuGraphAddEventWaitNode, &wait, graph, NULL, 0, awaited);
    CU(cuGraphAddMemsetNode, &setter, graph, &wait, 1, &set, context);
    CU(cuGraphAddMemcpyNode, &copier, graph, &setter, 1, &copy, context);
    CUgraphNode reader =
        add_kernel(graph, copier, NODE(kernel, .spin_ns = 200 * US, .operand = words + 8));
    CU(cuGraphAddHostNode, &host, graph, &reader, 1,
       &(CUDA_HOST_NODE_PARAMS){count_call, &calls[0]});
    if (recording)
        CU(cuGraphAddEventRecordNode, &record, graph, &host, 1, recorded[0]);
    CUgraphExec executable = instantiate(graph);
    run_often(executable, kernel, 5);

    set.value = 6;
    CU(cuGraphExecMemsetNodeSetParams, executable, setter, &set, context);
    run_often(executable, kernel, 6);
    copy.srcDevice = words + 4;
    CU(cuGraphExecMemcpyNodeSetParams, executable, copier, &copy, context);
    run_often(executable, kernel, 0);
    CU(cuGraphExecHostNodeSetParams, executable, host,
       &(CUDA_HOST_NODE_PARAMS){count_call, &calls[1]});
    run_often(executable, kernel, 0);
    if (recording)
        CU(cuGraphExecEventRecordNodeSetEvent, executable, record, recorded[1]);
    CU(cuGraphExecEventWaitNodeSetEvent, executable, wait, recorded[0]);
    run_often(executable, kernel, 0);

    float milliseconds = 1;
    if (recording)
        CU(cuEventElapsedTime, &milliseconds, recorded[0], recorded[1]);
    CHECK(milliseconds > 0);
    CHECK(__atomic_load_n(&calls[0], __ATOMIC_SEQ_CST) == 6 * number(0) &&
          __atomic_load_n(&calls[1], __ATOMIC_SEQ_CST) == 4 * number(0));
    destroy(executable, graph);
}

SCENARIO(child_setter)
{
    struct kernel *kernels[] = {KERNEL("even"), KERNEL("odd")};
    CUgraphNode node, child;
    CUgraph graph = new_graph(), inner = graph_of(kernels[0], 0, &node);
    CU(cuGraphAddChildGraphNode, &child, graph, NULL, 0, inner);
    CU(cuGraphDestroy, inner);
    CUgraphExec executable = instantiate(graph);
    run_twice(executable, kernels[0], 0);
    for (int i = 1; i < 4; i++) {
        inner = graph_of(kernels[i % 2], i, &node);
        CU(cuGraphExecChildGraphNodeSetParams, executable, child, inner);
        CU(cuGraphDestroy, inner);
        run_twice(executable, kernels[i % 2], i);
    }
    destroy(executable, graph);
}

/* A node stays disabled through a setter and an update, and comes back with their parameters. */
SCENARIO(disabled_node)
{
    struct kernel *toggled = KERNEL("toggled"), *constant = KERNEL("constant");
    CUgraphNode node, unused;
    CUgraph graph = graph_of(toggled, 1, &node), next = graph_of(toggled, 3, &unused);
    add_kernel(graph, node, NODE(constant, .spin_ns = 20 * US));
    add_kernel(next, unused, NODE(constant, .spin_ns = 20 * US));
    CUgraphExec executable = instantiate(graph);

    run_twice(executable, toggled, 1);
    CU(cuGraphNodeSetEnabled, executable, node, 0);
    run_twice(executable, NULL, 0);
    CU(cuGraphExecKernelNodeSetParams_v2, executable, node, &NODE(toggled, .value = 2)->v2);
    run_twice(executable, NULL, 0);
    CHECK(update(executable, next, false) == CUDA_SUCCESS);
    run_twice(executable, NULL, 0);
    CU(cuGraphNodeSetEnabled, executable, node, 1);
    run_twice(executable, toggled, 3);
    for (int i = 0; i < 10; i++)
        expect(constant, 0);
    destroy(executable, graph);
}

/* Two kernels lead to a third. Its edges are in one order, whichever of the two is made first. */
static CUgraph new_join(struct kernel *kernels[3], uint64_t value, bool swapped,
                        CUgraphNode nodes[3])
{
    CUgraph graph = new_graph();
    for (int i = 0; i < 3; i++) {
        int made = i < 2 ? i ^ swapped : i;
        nodes[made] = add_kernel(
            graph, NULL, NODE(kernels[made], .spin_ns = 20 * US * (made + 1), .value = value));
    }
    CU(cuGraphAddDependencies, graph, nodes, (CUgraphNode[]){nodes[2], nodes[2]}, 2);
    return graph;
}

static void run_join(CUgraphExec executable, struct kernel *kernels[3])
{
    run_twice(executable, NULL, 0);
    for (int i = 0; i < 6; i++)
        if (kernels[i / 2])
            expect(kernels[i / 2], 1);
}

/* An update from a graph whose nodes were made in another order, and then changes to one node. */
SCENARIO(reordered_update)
{
    struct kernel *kernels[] = {KERNEL("left"), KERNEL("right"), KERNEL("join")};
    struct kernel *replacement = KERNEL("replacement");
    CUgraphNode nodes[3];
    CUgraph graph = new_join(kernels, 0, false, nodes);
    CUgraphExec executable = instantiate(graph);
    CHECK(update(executable, new_join(kernels, 1, true, (CUgraphNode[3]){0}), false) ==
          CUDA_SUCCESS);
    run_join(executable, kernels);

    CU(cuGraphExecKernelNodeSetParams_v2, executable, nodes[0],
       &NODE(replacement, .spin_ns = 80 * US, .value = 1)->v2);
    kernels[0] = replacement;
    run_join(executable, kernels);
    CU(cuGraphNodeSetEnabled, executable, nodes[1], 0);
    kernels[1] = NULL;
    run_join(executable, kernels);
    destroy(executable, graph);
}

/* A little of everything, short enough to run once for each driver call that ktrace makes. */
SCENARIO(medley)
{
    struct kernel *direct = KERNEL("direct", .in_library = true), *replayed = KERNEL("replayed");
    CUstream stream = new_stream(0);
    LAUNCH(direct, stream, {.value = 1});
    LAUNCH(direct, NULL, {.value = 2}, .method = EXTENDED);

    CUgraphNode node, unused;
    CUgraph graph = graph_of(replayed, 1, &node);
    CUgraphExec executable = instantiate(graph);
    CU(cuGraphLaunch, executable, stream);
    expect(replayed, 1);
    run_twice(executable, replayed, 1);
    CU(cuGraphExecKernelNodeSetParams_v2, executable, node, &NODE(replayed, .value = 2)->v2);
    run_twice(executable, replayed, 2);
    CHECK(update(executable, graph_of(replayed, 3, &unused), false) == CUDA_SUCCESS);
    CU(cuGraphNodeSetEnabled, executable, node, 0);
    replay(executable, NULL);
    CU(cuGraphNodeSetEnabled, executable, node, 1);
    run_twice(executable, replayed, 3);
    destroy(executable, graph);
    collect();
    CU(cuDevicePrimaryCtxRelease_v2, 0);
}
