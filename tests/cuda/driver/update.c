/* Changing an executable graph: all of it from another graph, or one node. */
#include "driver/graph.h"

#include <string.h>

struct pairing {
    size_t *partners; /* For each node, its index in the next graph. */
    bool *taken;      /* By the next graph's nodes. */
    size_t *queue, queued;
};

static bool join(struct pairing *pairing, size_t ours, size_t theirs)
{
    if (pairing->partners[ours] != NO_INDEX || pairing->taken[theirs])
        return pairing->partners[ours] == theirs;
    pairing->partners[ours] = theirs;
    pairing->taken[theirs] = true;
    pairing->queue[pairing->queued++] = ours;
    return true;
}

static bool join_exits(struct pairing *pairing, CUgraph graph, CUgraph next)
{
    struct links our_edges = graph_links(graph, false), their_edges = graph_links(next, false);
    size_t count = graph->nodes.count, ours = 0, theirs = 0;
    for (;; ours++, theirs++) {
        while (ours < count && our_edges.first[ours] != NO_INDEX)
            ours++;
        while (theirs < count && their_edges.first[theirs] != NO_INDEX)
            theirs++;
        if (ours == count || theirs == count)
            break;
        join(pairing, ours, theirs);
    }
    free(our_edges.first);
    free(their_edges.first);
    return ours == theirs;
}

static bool join_dependencies(struct pairing *pairing, CUgraph graph, CUgraph next)
{
    struct links our_edges = graph_links(graph, true), their_edges = graph_links(next, true);
    bool alike = true;
    for (size_t place = 0; alike && place < pairing->queued; place++) {
        size_t node = pairing->queue[place];
        size_t i = our_edges.first[node], j = their_edges.first[pairing->partners[node]];
        for (; alike && i != NO_INDEX && j != NO_INDEX;
             i = our_edges.next[i], j = their_edges.next[j]) {
            const struct edge *ours = &graph->edges.items[i], *theirs = &next->edges.items[j];
            alike = memcmp(&ours->data, &theirs->data, sizeof ours->data) == 0 &&
                    join(pairing, ours->from->index, theirs->from->index);
        }
        alike &= i == j;
    }
    free(our_edges.first);
    free(their_edges.first);
    return alike;
}

/* Exit nodes pair up in order, and then dependencies in the order of their edges. Returns each
 * node's index in the next graph, which the caller frees, or NULL if the shapes differ. */
static size_t *pair_nodes(CUgraph graph, CUgraph next)
{
    size_t count = graph->nodes.count;
    if (count != next->nodes.count)
        return NULL;
    struct pairing pairing = {zeroed(count * sizeof(size_t)), zeroed(count),
                              zeroed(count * sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        pairing.partners[i] = NO_INDEX;
    bool alike = join_exits(&pairing, graph, next) && join_dependencies(&pairing, graph, next) &&
                 pairing.queued == count;
    free(pairing.taken);
    free(pairing.queue);
    if (alike)
        return pairing.partners;
    free(pairing.partners);
    return NULL;
}

static bool same_context(const struct content *ours, const struct content *theirs)
{
    return ours->type != CU_GRAPH_NODE_TYPE_KERNEL ||
           context_home(ours->kernel.ctx) == context_home(theirs->kernel.ctx);
}

static CUgraphExecUpdateResult compare(CUgraph graph, CUgraph next);

static CUgraphExecUpdateResult compare_nodes(const struct content *ours,
                                             const struct content *theirs)
{
    if (ours->type != theirs->type)
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    if (ours->device_updatable || theirs->device_updatable || !same_context(ours, theirs))
        return CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
    if (ours->cooperative != theirs->cooperative)
        return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
    return ours->child ? compare(ours->child, theirs->child) : CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static CUgraphExecUpdateResult compare(CUgraph graph, CUgraph next)
{
    size_t *partners = pair_nodes(graph, next);
    CUgraphExecUpdateResult result =
        partners ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; !result && i < graph->nodes.count; i++)
        result = compare_nodes(&graph->nodes.items[i]->content,
                               &next->nodes.items[partners[i]]->content);
    free(partners);
    return result;
}

/* A disabled node stays disabled, and setters go on naming the first graph's nodes. */
static void take_parameters(CUgraph graph, CUgraph next)
{
    size_t *partners = pair_nodes(graph, next);
    for (size_t i = 0; partners && i < graph->nodes.count; i++) {
        struct content *ours = &graph->nodes.items[i]->content;
        const struct content *theirs = &next->nodes.items[partners[i]]->content;
        content_replace(ours, theirs);
        if (ours->child)
            take_parameters(ours->child, theirs->child);
    }
    free(partners);
    graph_take_user_objects(graph, next);
}

static CUresult update(CUgraphExec executable, CUgraph next, CUgraphExecUpdateResult *result)
{
    TRY(object_check(executable, EXECUTABLE));
    TRY(object_check(next, GRAPH));
    *result = compare(executable->graph, next);
    if (*result)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    take_parameters(executable->graph, next);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph next, CUgraphNode *culprit,
                           CUgraphExecUpdateResult *result)
{
    ENTER_ON(executable);
    *culprit = NULL;
    return update(executable, next, result);
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph next,
                              CUgraphExecUpdateResultInfo *info)
{
    ENTER_ON(executable);
    if (!info)
        return CUDA_ERROR_INVALID_VALUE;
    *info = (CUgraphExecUpdateResultInfo){0};
    return update(executable, next, &info->result);
}

/* Replaces a node of the source graph by the executable's copy of it. */
static CUresult find_copy(CUgraphExec executable, CUgraphNode *node)
{
    TRY(object_check(executable, EXECUTABLE));
    TRY(object_check(*node, NODE));
    *node = graph_find_copy(executable->graph, *node, true);
    return *node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled)
{
    ENTER_ON(executable);
    TRY(find_copy(executable, &node));
    if (node->content.type > CU_GRAPH_NODE_TYPE_MEMSET)
        return CUDA_ERROR_INVALID_VALUE;
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

static CUresult change(CUgraphExec executable, CUgraphNode node,
                       const CUgraphNodeParams *parameters)
{
    struct content next;
    TRY(find_copy(executable, &node));
    TRY(content_of(&next, parameters));
    struct content *content = &node->content;
    if (next.type != content->type || content_is_unique(&next) || !same_context(content, &next) ||
        (next.child && compare(content->child, next.child)))
        return CUDA_ERROR_INVALID_VALUE;
    content_replace(content, &next);
    if (next.child)
        take_parameters(content->child, next.child);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  CUgraphNodeParams *parameters)
{
    ENTER_ON(executable);
    return change(executable, node, parameters);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    ENTER_ON(executable);
    CUgraphNodeParams parameters = kernel_v1_parameters(launch);
    return change(executable, node, &parameters);
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    ENTER_ON(executable);
    return change(executable, node, PARAMETERS(KERNEL, kernel, *launch));
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D *copy, CUcontext context)
{
    ENTER_ON(executable);
    TRY(object_check(context, CONTEXT));
    return change(executable, node, PARAMETERS(MEMCPY, memcpy.copyParams, *copy));
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *set, CUcontext context)
{
    ENTER_ON(executable);
    TRY(object_check(context, CONTEXT));
    return change(executable, node, PARAMETERS(MEMSET, memset, *set));
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER_ON(executable);
    return change(executable, node, PARAMETERS(HOST, host, *host));
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    ENTER_ON(executable);
    return change(executable, node, PARAMETERS(GRAPH, graph.graph, child));
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    ENTER_ON(executable);
    return change(executable, node, PARAMETERS(EVENT_RECORD, eventRecord.event, event));
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    ENTER_ON(executable);
    return change(executable, node, PARAMETERS(WAIT_EVENT, eventWait.event, event));
}
