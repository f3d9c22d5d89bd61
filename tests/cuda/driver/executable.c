/* Making and destroying executable graphs. */
#include "driver/graph.h"

/* A context's store of nodes grows by this many at a time, and only while nothing runs. */
enum { NODES_PER_CHUNK = 4096 };

static bool needs_the_host(const struct content *content)
{
    return content->type > CU_GRAPH_NODE_TYPE_MEMSET && content->type != CU_GRAPH_NODE_TYPE_GRAPH;
}

static bool has_cycle(CUgraph graph)
{
    size_t *order = graph_order(graph);
    bool cycle = !order;
    free(order);
    return cycle;
}

static bool holds_cycle(const struct content *content)
{
    return content->child && has_cycle(content->child);
}

static bool has_executable(CUgraph graph)
{
    EACH(CUgraphExec, executable, EXECUTABLE)
        if (executable->source == graph->object.serial)
            return true;
    return false;
}

static CUresult instantiate(CUgraphExec *executable, CUgraph graph, uint64_t flags)
{
    CUcontext context;
    TRY(object_check(graph, GRAPH));
    TRY(context_current(&context));
    bool on_device = flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    if (!executable || flags > 15 || (flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) ||
        has_cycle(graph) || graph_has(graph, holds_cycle) ||
        (on_device && (!graph->nodes.count || graph_has(graph, needs_the_host))))
        return CUDA_ERROR_INVALID_VALUE;
    bool updatable = graph_has(graph, content_is_device_updatable);
    if (updatable && thread.profiler)
        misuse("a copy of a graph would miss the updates that the device makes");
    if ((updatable || graph_has(graph, content_is_unique)) && has_executable(graph))
        return CUDA_ERROR_NOT_SUPPORTED;

    size_t nodes = graph_count_nodes(graph);
    TRY(footprint_take_executable(context->device, nodes, thread.profiler));
    if (context->instantiated_nodes % NODES_PER_CHUNK + nodes >= NODES_PER_CHUNK)
        context_wait_locked(context);
    context->instantiated_nodes += nodes;
    engine_spend(HOST_INSTANTIATE_NODE_NS * nodes);

    *executable = object_new(EXECUTABLE, sizeof **executable, context);
    (*executable)->device = context->device;
    (*executable)->nodes = nodes;
    (*executable)->graph = graph_copy(graph);
    (*executable)->source = graph->object.serial;
    return CUDA_SUCCESS;
}

static CUresult instantiate_with_log(CUgraphExec *executable, CUgraph graph, CUgraphNode *culprit,
                                     char *log, size_t log_bytes)
{
    if (culprit)
        *culprit = NULL;
    if (log && log_bytes)
        log[0] = '\0';
    return instantiate(executable, graph, 0);
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, CUgraphNode *culprit, char *log,
                            size_t log_bytes)
{
    ENTER_ON(graph);
    return instantiate_with_log(executable, graph, culprit, log, log_bytes);
}

CUresult cuGraphInstantiate_v2(CUgraphExec *executable, CUgraph graph, CUgraphNode *culprit,
                               char *log, size_t log_bytes)
{
    ENTER_ON(graph);
    return instantiate_with_log(executable, graph, culprit, log, log_bytes);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    ENTER_ON(graph);
    return instantiate(executable, graph, flags);
}

/* Only this variant takes the upload flag. */
static CUresult instantiate_with_parameters(CUgraphExec *executable, CUgraph graph,
                                            CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult result = instantiate(
        executable, graph, parameters->flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
    parameters->hErrNode_out = NULL;
    parameters->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    ENTER_ON(graph);
    return instantiate_with_parameters(executable, graph, parameters);
}

CUresult cuGraphInstantiateWithParams_ptsz(CUgraphExec *executable, CUgraph graph,
                                           CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    ENTER_ON(graph);
    return instantiate_with_parameters(executable, graph, parameters);
}

void executable_mark_upload(CUgraphExec executable, bool unused)
{
    executable->object.context->unused_uploads += unused - executable->upload_is_unused;
    executable->upload_is_unused = unused;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER_ON(executable);
    TRY(object_check(executable, EXECUTABLE));
    executable_mark_upload(executable, false);
    graph_free(executable->graph);
    operation_keep(&executable->last_launch, NULL);
    operation_keep(&executable->last_upload, NULL);
    footprint_return_executable(executable->device, executable->nodes,
                                executable->object.profilers);
    object_free(executable);
    return CUDA_SUCCESS;
}
