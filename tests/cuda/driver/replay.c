/* Launching and uploading executable graphs. */
#include "driver/graph.h"

/* A graph is one command, and its nodes hold up no queue, unless it records events. Then each
 * branch is issued to a queue, node by node, as if it were a stream. */
struct replay {
    CUcontext context;
    struct queue *commands; /* Where each node takes a place, or NULL. */
    size_t branches;
};

static void check_still_there(const void *handle, uint64_t serial)
{
    const struct object *object = handle;
    if (object && (!object->alive || object->serial != serial))
        misuse("a node's %s was destroyed", kind_names[object->kind]);
}

static bool records_event(const struct content *content)
{
    return content->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
}

static struct operation *submit_graph(struct replay *replay, CUgraph graph,
                                      struct operation *start);

/* Submits the node's operation, and returns the one with which the node ends in its place. */
static struct operation *submit_node(struct replay *replay, CUgraphNode node, size_t branch,
                                     struct operation *operation)
{
    const struct content *content = &node->content;
    struct queue *queue = queue_of(replay->context, branch);
    check_still_there(content->kernel.func, content->serial);
    check_still_there(content->event, content->serial);
    if (content->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        operation_follow(operation, content->event->record);
    if (replay->commands) {
        operation_follow(operation, queue->barrier);
        queue_add(replay->commands, operation);
    }
    if (records_event(content)) {
        if (content->event->object.context != replay->context)
            misuse("a node's event belongs to another context");
        operation_keep(&content->event->record, operation);
        queue_hold(queue, operation);
        queue_add(replay->commands, operation);
    }
    operation_submit(operation);
    if (content->type != CU_GRAPH_NODE_TYPE_GRAPH && !content->condition)
        return operation;
    struct operation *end = submit_graph(replay, content->child, operation);
    operation_release(operation);
    return end;
}

/* Returns the operation that follows all of the graph's. Branches run side by side. */
static struct operation *submit_graph(struct replay *replay, CUgraph graph, struct operation *start)
{
    size_t *order = graph_order(graph), branch = replay->branches;
    struct links in = graph_links(graph, true);
    struct operation **ends = zeroed(graph->nodes.count * sizeof(struct operation *));
    struct operation *end = operation_new(replay->context, &(struct work){STEP_NOTHING});
    operation_follow(end, start);

    for (size_t place = 0; place < graph->nodes.count; place++) {
        CUgraphNode node = graph->nodes.items[order[place]];
        struct operation *operation = operation_new(
            replay->context, node->disabled ? &(struct work){STEP_NOTHING} : &node->content.work);
        bool continues_branch = place == 0;
        operation_follow(operation, start);
        for (size_t i = in.first[node->index]; i != NO_INDEX; i = in.next[i]) {
            size_t from = graph->edges.items[i].from->index;
            operation_follow(operation, ends[from]);
            continues_branch |= from == order[place - 1];
        }
        if (!continues_branch)
            branch = ++replay->branches;
        ends[node->index] = submit_node(replay, node, branch, operation);
        operation_follow(end, ends[node->index]);
    }
    operation_submit(end);
    for (size_t i = 0; i < graph->nodes.count; i++)
        operation_release(ends[i]);
    free(ends);
    free(in.first);
    free(order);
    return end;
}

static CUresult open_for(CUgraphExec executable, CUstream *stream)
{
    TRY(object_check(executable, EXECUTABLE));
    TRY(stream_open(stream));
    TRY(capture_forbid((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    stream_prepare(*stream, HOST_LAUNCH_NS);
    return CUDA_SUCCESS;
}

/* A launch follows the last one of the same executable, in whichever stream that was. */
static CUresult launch(CUgraphExec executable, CUstream stream)
{
    TRY(open_for(executable, &stream));
    struct replay replay = {executable->object.context, .branches = stream->number};
    if (graph_has(executable->graph, records_event))
        replay.commands = queue_of(stream->object.context, stream->number);
    stream_enqueue(stream, &(struct work){STEP_NOTHING, START_PLAIN_NS - START_IN_GRAPH_NS},
                   HOLD_TO_START, executable->last_launch);
    struct operation *end = submit_graph(&replay, executable->graph, stream->tail);
    operation_keep(&executable->last_launch, end);
    operation_keep(&stream->tail, end);
    if (replay.commands)
        queue_wait_for_room(replay.commands);
    if (settings.launch_blocking)
        operation_wait(end);
    operation_release(end);
    return CUDA_SUCCESS;
}

/* An upload follows the executable's earlier launches and uploads. */
static CUresult upload(CUgraphExec executable, CUstream stream)
{
    TRY(open_for(executable, &stream));
    struct operation *earlier = operation_new(stream->object.context, &(struct work){STEP_NOTHING});
    operation_follow(earlier, executable->last_launch);
    operation_follow(earlier, executable->last_upload);
    operation_submit(earlier);
    stream_enqueue(stream, &(struct work){STEP_NOTHING, COPY_NS}, HOLD_TO_START, earlier);
    operation_release(earlier);
    operation_keep(&executable->last_upload, stream->tail);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream), {
    ENTER_ON(executable);
    return launch(executable, stream);
})

WITH_TWIN(cuGraphUpload, _ptsz, (CUgraphExec executable, CUstream stream), {
    ENTER_ON(executable);
    return upload(executable, stream);
})
