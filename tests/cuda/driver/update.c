/* Changing an executable graph: all of it from another graph, or one node. */
#include "driver/graph.h"

#include <string.h>

static bool same_edges(CUgraph a, CUgraph b)
{
    if (a->edges.count != b->edges.count)
        return false;
    for (size_t i = 0; i < a->edges.count; i++) {
        const struct edge *ours = &a->edges.items[i], *theirs = &b->edges.items[i];
        if (ours->from->index != theirs->from->index || ours->to->index != theirs->to->index ||
            memcmp(&ours->data, &theirs->data, sizeof ours->data) != 0)
            return false;
    }
    return true;
}

/* Nodes pair up in the order in which they were added. */
static CUgraphExecUpdateResult compare(CUgraph graph, CUgraph next)
{
    if (graph->nodes.count != next->nodes.count || !same_edges(graph, next))
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct content *ours = &graph->nodes.items[i]->content;
        const struct content *theirs = &next->nodes.items[i]->content;
        if (ours->type != theirs->type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        if (ours->device_updatable || theirs->device_updatable ||
            ours->kernel.ctx != theirs->kernel.ctx)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
        if (ours->cooperative != theirs->cooperative)
            return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
        CUgraphExecUpdateResult inner = ours->child ? compare(ours->child, theirs->child) : 0;
        if (inner)
            return inner;
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

/* A disabled node stays disabled, and setters go on naming the first graph's nodes. */
static void take_parameters(CUgraph graph, CUgraph next)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct content *ours = &graph->nodes.items[i]->content;
        const struct content *theirs = &next->nodes.items[i]->content;
        content_replace(ours, theirs);
        if (ours->child)
            take_parameters(ours->child, theirs->child);
    }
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
    if (next.type != content->type || content_is_unique(&next) ||
        next.kernel.ctx != content->kernel.ctx ||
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
