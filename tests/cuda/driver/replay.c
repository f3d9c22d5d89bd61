/* Launching and uploading executable graphs. */
#include "driver/copy.h"

/* A graph is one command, and its nodes hold up no queue, unless it records events. Then each
 * branch is issued to a queue, node by node, as if it were a stream. */
struct replay {
    CUcontext context;
    struct queue *commands; /* Where each node takes a place, or NULL. */
    size_t branch;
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
static struct operation *submit_node(struct replay *replay, CUgraphNode node,
                                     struct operation *operation)
{
    const struct content *content = &node->content;
    struct queue *queue = queue_of(replay->context, replay->branch);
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

/* What has been submitted of one graph, by node. A trigger is NULL unless it precedes the end. */
struct progress {
    CUgraph graph;
    struct links in;
    struct operation *start, **ends, **triggers;
};

static struct operation *trigger_of(const struct progress *progress, const struct edge *edge)
{
    bool programmatic = edge->data.from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    return programmatic ? progress->triggers[edge->from->index] : NULL;
}

/* An operation that follows the node's dependencies or, if `early`, their triggers. */
static struct operation *after_edges(const struct replay *replay, const struct progress *progress,
                                     CUgraphNode node, const struct work *work, bool early)
{
    struct operation *operation = operation_new(replay->context, work);
    operation_follow(operation, progress->start);
    for (size_t i = progress->in.first[node->index]; i != NO_INDEX; i = progress->in.next[i]) {
        const struct edge *edge = &progress->graph->edges.items[i];
        struct operation *trigger = early ? trigger_of(progress, edge) : NULL;
        operation_follow(operation, trigger ? trigger : progress->ends[edge->from->index]);
    }
    return operation;
}

static struct work work_of(const struct replay *replay, CUgraphNode node, bool after_double)
{
    struct work work = node->disabled ? (struct work){STEP_NOTHING} : node->content.work;
    if (work.step == STEP_DOUBLE_STAMP)
        work.latency_ns = START_OF_DOUBLE_STAMP_NS;
    if (work.step == STEP_JOB && after_double)
        work.latency_ns = START_AFTER_DOUBLE_STAMP_NS;
    if (work.step == STEP_JOB && replay->context->unused_uploads)
        work.latency_ns += UNUSED_UPLOAD_NS;
    return work;
}

static void advance(struct replay *replay, struct progress *progress, CUgraphNode node,
                    CUgraphNode previous)
{
    bool continues_branch = !previous, after_trigger = false, after_double = false;
    for (size_t i = progress->in.first[node->index]; i != NO_INDEX; i = progress->in.next[i]) {
        const struct edge *edge = &progress->graph->edges.items[i];
        continues_branch |= previous && edge->from->index == previous->index;
        after_double |= edge->from->content.work.step == STEP_DOUBLE_STAMP;
        after_trigger |= trigger_of(progress, edge) != NULL;
    }
    replay->branch += !continues_branch;

    const struct work work = work_of(replay, node, after_double);
    const struct work start = {STEP_NOTHING, work.latency_ns};
    struct halves halves;
    bool split = kernel_split(&halves, &work, after_trigger);
    struct operation *end = submit_node(
        replay, node, after_edges(replay, progress, node, split ? &start : &work, false));
    progress->ends[node->index] = end;
    if (!split)
        return;
    struct operation *early = after_edges(replay, progress, node, &start, true);
    operation_submit(early);
    progress->ends[node->index] =
        halves_submit(&halves, end, early, &progress->triggers[node->index]);
    operation_release(early);
    operation_release(end);
}

/* Returns the operation that follows all of the graph's. Branches run side by side. */
static struct operation *submit_graph(struct replay *replay, CUgraph graph, struct operation *start)
{
    size_t *order = graph_order(graph), count = graph->nodes.count;
    struct operation **kept = zeroed(2 * count * sizeof(struct operation *));
    struct progress progress = {graph, graph_links(graph, true), start, kept, kept + count};
    struct operation *end = operation_new(replay->context, &(struct work){STEP_NOTHING});
    operation_follow(end, start);

    CUgraphNode previous = NULL;
    for (size_t place = 0; place < count; place++) {
        CUgraphNode node = graph->nodes.items[order[place]];
        advance(replay, &progress, node, previous);
        operation_follow(end, progress.ends[node->index]);
        previous = node;
    }
    operation_submit(end);
    for (size_t i = 0; i < 2 * count; i++)
        operation_release(kept[i]);
    free(kept);
    free(progress.in.first);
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
    executable_mark_upload(executable, false);
    struct replay replay = {executable->object.context, .branch = stream->number};
    if (graph_has(executable->graph, records_event))
        replay.commands = queue_of(stream->object.context, stream->number);
    stream_enqueue(stream, &(struct work){STEP_NOTHING, START_PLAIN_NS - START_IN_GRAPH_NS},
                   HOLD_TO_START, executable->last_launch);
    struct operation *end = submit_graph(&replay, executable->graph, stream->tail);
    operation_keep(&executable->last_launch, end);
    operation_keep(&stream->tail, end);
    if (replay.commands)
        queue_wait_for_room(replay.commands);
    if (settings.launch_blocking || graph_has(executable->graph, content_needs_host))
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
    executable_mark_upload(executable, !executable->last_launch);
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
