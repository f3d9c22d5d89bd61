/* Stream capture, and the calls that it forbids. */
#include "driver/graph.h"

struct capture {
    CUgraph graph;
    CUstream origin;
    CUstreamCaptureMode mode;
    uint64_t thread;
    bool broken;
    struct capture *next;
};

static struct capture *captures;

CUresult capture_forbid(struct capture *capture, CUresult error)
{
    if (!capture)
        return CUDA_SUCCESS;
    if (thread.profiler)
        misuse("the profiler breaks the program's capture");
    capture->broken = true;
    EACH(CUstream, stream, STREAM)
        if (stream->capture == capture)
            stream->capture_status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return error;
}

static bool restricts_this_thread(const struct capture *capture)
{
    if (thread.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (capture->thread == thread.id)
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_check_unsafe(void)
{
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (restricts_this_thread(capture))
            result = capture_forbid(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_forbid_in(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (capture->origin->object.context == context)
            result = capture_forbid(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_forbid_blocking(CUcontext context)
{
    if (!context->blocking_captures)
        return CUDA_SUCCESS;
    EACH(CUstream, stream, STREAM)
        if (stream->blocking && stream->object.context == context)
            capture_forbid(stream->capture, CUDA_SUCCESS);
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

static bool holds(const node_list *list, CUgraphNode node)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return true;
    return false;
}

static void add_missing(node_list *to, const node_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        if (!holds(to, from->items[i]))
            APPEND(*to, from->items[i]);
}

static void join(CUstream stream, struct capture *capture)
{
    stream->capture = capture;
    stream->capture_status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream->captured_tail.count = 0;
    stream->object.context->blocking_captures += stream->blocking;
    if (stream->owner)
        thread.captured_own_stream = stream;
}

CUresult capture_add(CUstream stream, const struct content *content, bool programmatic)
{
    if (stream->capture->broken)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    CUgraphNode node = node_new(stream->capture->graph, content);
    for (size_t i = 0; i < stream->captured_tail.count; i++) {
        struct edge edge = {stream->captured_tail.items[i], node};
        if (programmatic && edge.from->content.type == CU_GRAPH_NODE_TYPE_KERNEL)
            edge.data = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                          .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        APPEND(node->graph->edges, edge);
    }
    stream->captured_tail.count = 0;
    APPEND(stream->captured_tail, node);
    return CUDA_SUCCESS;
}

CUresult capture_record(CUstream stream, CUevent event)
{
    if (stream->capture->broken)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    event->captured = true;
    event->capture = stream->capture;
    event->captured_tail.count = 0;
    add_missing(&event->captured_tail, &stream->captured_tail);
    return CUDA_SUCCESS;
}

CUresult capture_wait(CUstream stream, CUevent event)
{
    if (!event->capture)
        return capture_forbid(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (stream == stream->object.context->legacy)
        return capture_forbid(event->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (!stream->capture)
        join(stream, event->capture);
    if (stream->capture != event->capture)
        return capture_forbid(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    add_missing(&stream->captured_tail, &event->captured_tail);
    return CUDA_SUCCESS;
}

static CUresult begin(CUstream stream, CUstreamCaptureMode mode)
{
    if (stream == CU_STREAM_LEGACY)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    TRY(stream_resolve(&stream));
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = zeroed(sizeof *capture);
    *capture = (struct capture){graph_new(), stream, mode, thread.id, .next = captures};
    captures = capture;
    join(stream, capture);
    return CUDA_SUCCESS;
}

/* Every node must lead to the end of the stream in which the capture began. */
static bool is_joined(const struct capture *capture)
{
    CUgraph graph = capture->graph;
    bool *leads_on = zeroed(graph->nodes.count);
    for (size_t i = 0; i < graph->edges.count; i++)
        leads_on[graph->edges.items[i].from->index] = true;
    bool joined = true;
    for (size_t i = 0; i < graph->nodes.count; i++)
        joined &= leads_on[i] || holds(&capture->origin->captured_tail, graph->nodes.items[i]);
    free(leads_on);
    return joined;
}

static void dissolve(struct capture *capture)
{
    EACH(CUstream, stream, STREAM) {
        if (stream->capture != capture)
            continue;
        stream->capture = NULL;
        stream->capture_status = CU_STREAM_CAPTURE_STATUS_NONE;
        stream->object.context->blocking_captures -= stream->blocking;
    }
    EACH(CUevent, event, EVENT)
        if (event->capture == capture)
            event->capture = NULL;

    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    free(capture);
}

static CUresult end(CUstream stream, CUgraph *graph)
{
    TRY(stream_resolve(&stream));
    struct capture *capture = stream->capture;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream)
        return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != thread.id)
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;

    CUresult result = is_joined(capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (capture->broken)
        result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    *graph = result ? NULL : capture->graph;
    if (result)
        graph_free(capture->graph);
    dissolve(capture);
    return result;
}

WITH_TWIN(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode), {
    ENTER_FORWARDED();
    return begin(stream, mode);
})

WITH_TWIN(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph *graph), {
    ENTER_FORWARDED();
    return end(stream, graph);
})

static CUresult describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph, const CUgraphNode **nodes, size_t *count)
{
    TRY(stream_capture_status(stream, status));
    TRY(stream_resolve(&stream));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = stream->capture->graph->object.serial;
    if (graph)
        *graph = stream->capture->graph;
    if (nodes)
        *nodes = stream->captured_tail.items;
    if (count)
        *count = stream->captured_tail.count;
    return CUDA_SUCCESS;
}

WITH_TWIN(cuStreamGetCaptureInfo_v2, _ptsz,
          (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
           const CUgraphNode **nodes, size_t *count),
          {
              ENTER_ON(stream);
              return describe(stream, status, id, graph, nodes, count);
          })

WITH_TWIN(cuStreamGetCaptureInfo_v3, _ptsz,
          (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
           const CUgraphNode **nodes, const CUgraphEdgeData **edges, size_t *count),
          {
              ENTER_ON(stream);
              if (edges && !nodes)
                  return CUDA_ERROR_INVALID_VALUE;
              if (edges)
                  *edges = NULL;
              return describe(stream, status, id, graph, nodes, count);
          })

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    if (!shortcuts_allowed) {
        ENTER();
    }
    CUstreamCaptureMode before = thread.capture_mode;
    thread.capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
