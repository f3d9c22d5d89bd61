/* Random legal calls, beside a model of what they must compute. */
#include "programs/program.h"

#include <stdlib.h>

enum { KERNELS = 4, STREAMS = 5, GRAPHS = 3, MAX_NODES = 5 };

struct model_node {
    CUgraphNode handle;
    struct kernel *kernel;
    uint64_t value;
    bool disabled;
};

struct model_graph {
    CUgraph source;
    CUgraphExec executable;
    struct model_node nodes[MAX_NODES];
    unsigned parents[MAX_NODES]; /* A node's own index makes it a root. */
    unsigned count;
};

static struct kernel *kernels[KERNELS];
static CUstream streams[STREAMS] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
static struct model_graph graphs[GRAPHS];
static CUevent event;
static unsigned short seed[3];

static unsigned below(unsigned limit)
{
    return (unsigned)nrand48(seed) % limit;
}

static CUstream any_stream(void)
{
    return streams[below(STREAMS)];
}

static struct node *redraw(struct node *storage, struct model_node *node)
{
    node->kernel = kernels[below(KERNELS)];
    node->value = below(1000);
    return describe_node(storage, node->kernel,
                         (struct job){.spin_ns = below(30) * US, .value = node->value});
}

/* The graph's structure, with new kernels and values. */
static CUgraph build(struct model_graph *graph, CUgraphNode handles[MAX_NODES])
{
    CUgraph built = new_graph();
    for (unsigned i = 0; i < graph->count; i++)
        handles[i] = add_kernel(built, graph->parents[i] == i ? NULL : handles[graph->parents[i]],
                                redraw(&(struct node){0}, &graph->nodes[i]));
    return built;
}

static void remake(struct model_graph *graph)
{
    CUgraphNode handles[MAX_NODES] = {0};
    if (graph->executable)
        destroy(graph->executable, graph->source);
    *graph = (struct model_graph){.count = 1 + below(MAX_NODES)};
    for (unsigned i = 0; i < graph->count; i++)
        graph->parents[i] = below(i + 1);
    graph->source = build(graph, handles);
    graph->executable = instantiate(graph->source);
    for (unsigned i = 0; i < graph->count; i++)
        graph->nodes[i].handle = handles[i];
}

static void launch_graph(struct model_graph *graph)
{
    CU(cuGraphLaunch, graph->executable, any_stream());
    for (unsigned i = 0; i < graph->count; i++)
        if (!graph->nodes[i].disabled)
            expect(graph->nodes[i].kernel, graph->nodes[i].value);
}

static void update_graph(struct model_graph *graph)
{
    CUgraph next = build(graph, (CUgraphNode[MAX_NODES]){0});
    CU(cuGraphExecUpdate_v2, graph->executable, next, &(CUgraphExecUpdateResultInfo){0});
    CU(cuGraphDestroy, next);
}

static void set_node(struct model_graph *graph)
{
    struct model_node *node = &graph->nodes[below(graph->count)];
    CU(cuGraphExecKernelNodeSetParams_v2, graph->executable, node->handle,
       &redraw(&(struct node){0}, node)->v2);
}

static void toggle_node(struct model_graph *graph)
{
    struct model_node *node = &graph->nodes[below(graph->count)];
    node->disabled = !node->disabled;
    CU(cuGraphNodeSetEnabled, graph->executable, node->handle, !node->disabled);
}

static void launch_kernel(void)
{
    struct launch launch = {kernels[below(KERNELS)]};
    launch.stream = any_stream();
    launch.job.spin_ns = below(8) ? below(30) * US : 300 * US;
    launch.job.value = below(1000);
    launch.grid[0] = below(4);
    launch.method = below(PACKED + 1);
    launch_and_expect(launch);
}

static void launch_refused(void)
{
    struct launch launch = {kernels[below(KERNELS)], .block = {4096}};
    launch.stream = any_stream();
    CHECK(try_launch(launch) != CUDA_SUCCESS);
}

static void capture_and_drop(void)
{
    CUstream stream = streams[1 + below(STREAMS - 1)];
    begin_capture(stream);
    ENQUEUE(kernels[below(KERNELS)], stream);
    CU(cuGraphDestroy, end_capture(stream));
}

static void link_streams(void)
{
    CU(cuEventRecord, event, any_stream());
    CU(cuStreamWaitEvent, any_stream(), event, 0);
}

static void replace_stream(void)
{
    CUstream *stream = &streams[2 + below(STREAMS - 2)];
    CU(cuStreamDestroy_v2, *stream);
    *stream = new_stream(below(2));
}

static void wait_for_some(void)
{
    if (below(2))
        CU(cuStreamSynchronize, any_stream());
    else
        CU(cuCtxSynchronize);
}

/* SEED and STEPS. */
SCENARIO(model)
{
    static const char *const names[KERNELS] = {"alpha", "beta", "gamma", "delta"};
    static void (*const stream_steps[])(void) = {
        launch_kernel,    launch_kernel, launch_kernel,  launch_kernel, launch_refused,
        capture_and_drop, link_streams,  replace_stream, wait_for_some, wait_for_some};
    static void (*const graph_steps[])(struct model_graph *) = {
        launch_graph, launch_graph, launch_graph, launch_graph,
        update_graph, set_node,     toggle_node,  remake};

    seed[1] = (unsigned short)number(0);
    CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    for (int i = 0; i < KERNELS; i++) {
        kernels[i] = KERNEL(names[i], .in_library = i % 2);
        kernels[i]->unordered = true;
        LAUNCH(kernels[i]);
    }
    for (int i = 2; i < STREAMS; i++)
        streams[i] = new_stream(i % 2);
    for (int i = 0; i < GRAPHS; i++)
        remake(&graphs[i]);

    for (long step = number(1); step > 0; step--) {
        struct model_graph *graph = &graphs[below(GRAPHS)];
        if (below(2))
            stream_steps[below(LENGTH(stream_steps))]();
        else
            graph_steps[below(LENGTH(graph_steps))](graph);
    }
    for (int i = 0; i < GRAPHS; i++)
        destroy(graphs[i].executable, graphs[i].source);
}
