/* Making, launching and destroying executable graphs. */
#include "driver/graph.h"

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

    *executable = object_new(EXECUTABLE, sizeof **executable, context);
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

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER_ON(executable);
    TRY(object_check(executable, EXECUTABLE));
    graph_free(executable->graph);
    operation_keep(&executable->last_launch, NULL);
    object_free(executable);
    return CUDA_SUCCESS;
}

static void check_still_there(const void *handle, uint64_t serial)
{
    const struct object *object = handle;
    if (object && (!object->alive || object->serial != serial))
        misuse("a node's %s was destroyed", kind_names[object->kind]);
}

static struct operation *submit_graph(CUgraph graph, CUcontext context, struct operation *start);

/* Submits the node's operation, and returns the one with which the node ends in its place. */
static struct operation *submit_node(CUgraphNode node, CUcontext context,
                                     struct operation *operation)
{
    const struct content *content = &node->content;
    check_still_there(content->kernel.func, content->serial);
    check_still_there(content->event, content->serial);
    if (content->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        operation_follow(operation, content->event->record);
    if (content->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
        if (content->event->object.context != context)
            misuse("a node's event belongs to another context");
        operation_keep(&content->event->record, operation);
    }
    operation_submit(operation);
    if (content->type != CU_GRAPH_NODE_TYPE_GRAPH && !content->condition)
        return operation;
    struct operation *end = submit_graph(content->child, context, operation);
    operation_release(operation);
    return end;
}

/* Returns the operation that follows all of the graph's. Branches run side by side. */
static struct operation *submit_graph(CUgraph graph, CUcontext context, struct operation *start)
{
    size_t *order = graph_order(graph);
    struct operation **ends = zeroed(graph->nodes.count * sizeof(struct operation *));
    struct operation *end = operation_new(context, &(struct work){STEP_NOTHING});
    operation_follow(end, start);

    for (size_t place = 0; place < graph->nodes.count; place++) {
        CUgraphNode node = graph->nodes.items[order[place]];
        struct work work = node->disabled ? (struct work){STEP_NOTHING} : node->content.work;
        work.in_graph = true;
        struct operation *operation = operation_new(context, &work);
        operation_follow(operation, start);
        for (size_t i = 0; i < graph->edges.count; i++)
            if (graph->edges.items[i].to == node)
                operation_follow(operation, ends[graph->edges.items[i].from->index]);
        ends[node->index] = submit_node(node, context, operation);
        operation_follow(end, ends[node->index]);
    }
    operation_submit(end);
    for (size_t i = 0; i < graph->nodes.count; i++)
        operation_release(ends[i]);
    free(ends);
    free(order);
    return end;
}

static CUresult open_for(CUgraphExec executable, CUstream *stream)
{
    TRY(object_check(executable, EXECUTABLE));
    TRY(stream_open(stream));
    return capture_forbid((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

/* A launch follows the last one of the same executable, in whichever stream that was. */
static CUresult launch(CUgraphExec executable, CUstream stream)
{
    TRY(open_for(executable, &stream));
    engine_spend(HOST_LAUNCH_NS);
    stream_enqueue(stream, &(struct work){STEP_NOTHING}, executable->last_launch);
    struct operation *end =
        submit_graph(executable->graph, executable->object.context, stream->tail);
    operation_keep(&executable->last_launch, end);
    operation_keep(&stream->tail, end);
    if (settings.launch_blocking)
        operation_wait(end);
    operation_release(end);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream), {
    ENTER_ON(executable);
    return launch(executable, stream);
})

WITH_TWIN(cuGraphUpload, _ptsz, (CUgraphExec executable, CUstream stream), {
    ENTER_ON(executable);
    return open_for(executable, &stream);
})
