/* The functions that add, read and change the nodes of a graph. */
#include "driver/graph.h"

#include <string.h>

#define PLACE_PARAMETERS CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count
#define PLACE node, graph, after, count

static CUresult add(PLACE_PARAMETERS, CUgraphNodeParams *parameters)
{
    struct content content;
    CUcontext context = NULL;
    TRY(graph_check_writable(graph));
    TRY(content_of(&content, parameters));
    if (content.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        TRY(context_current(&context));
    for (size_t i = 0; i < count; i++) {
        TRY(object_check(after[i], NODE));
        if (after[i]->graph != graph)
            return CUDA_ERROR_INVALID_VALUE;
    }

    if (content.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        TRY(memory_allocate(&parameters->alloc.dptr, context, parameters->alloc.bytesize));
    engine_spend(HOST_NODE_NS);
    *node = node_new(graph, &content);
    if (content.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        (*node)->content.child = graph_new();
        (*node)->content.child->embedded = true;
        parameters->conditional.phGraph_out = &(*node)->content.child;
    }
    for (size_t i = 0; i < count; i++)
        TRY(graph_connect(graph, (struct edge){after[i], *node}));
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode(PLACE_PARAMETERS, CUgraphNodeParams *parameters)
{
    ENTER();
    return add(PLACE, parameters);
}

CUresult cuGraphAddEmptyNode(PLACE_PARAMETERS)
{
    ENTER();
    return add(PLACE, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddKernelNode(PLACE_PARAMETERS, const CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    ENTER();
    CUgraphNodeParams parameters = kernel_v1_parameters(launch);
    return add(PLACE, &parameters);
}

CUresult cuGraphAddKernelNode_v2(PLACE_PARAMETERS, const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    ENTER();
    return add(PLACE, PARAMETERS(KERNEL, kernel, *launch));
}

CUresult cuGraphAddMemcpyNode(PLACE_PARAMETERS, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    ENTER();
    TRY(object_check(context, CONTEXT));
    return add(PLACE, PARAMETERS(MEMCPY, memcpy.copyParams, *copy));
}

CUresult cuGraphAddMemsetNode(PLACE_PARAMETERS, const CUDA_MEMSET_NODE_PARAMS *set,
                              CUcontext context)
{
    ENTER();
    TRY(object_check(context, CONTEXT));
    return add(PLACE, PARAMETERS(MEMSET, memset, *set));
}

CUresult cuGraphAddHostNode(PLACE_PARAMETERS, const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER();
    return add(PLACE, PARAMETERS(HOST, host, *host));
}

CUresult cuGraphAddChildGraphNode(PLACE_PARAMETERS, CUgraph child)
{
    ENTER();
    return add(PLACE, PARAMETERS(GRAPH, graph.graph, child));
}

CUresult cuGraphAddEventRecordNode(PLACE_PARAMETERS, CUevent event)
{
    ENTER();
    return add(PLACE, PARAMETERS(EVENT_RECORD, eventRecord.event, event));
}

CUresult cuGraphAddEventWaitNode(PLACE_PARAMETERS, CUevent event)
{
    ENTER();
    return add(PLACE, PARAMETERS(WAIT_EVENT, eventWait.event, event));
}

CUresult cuGraphAddMemFreeNode(PLACE_PARAMETERS, CUdeviceptr address)
{
    ENTER();
    return add(PLACE, PARAMETERS(MEM_FREE, free.dptr, address));
}

CUresult cuGraphAddMemAllocNode(PLACE_PARAMETERS, CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    ENTER();
    CUgraphNodeParams *parameters = PARAMETERS(MEM_ALLOC, alloc, *allocation);
    TRY(add(PLACE, parameters));
    allocation->dptr = parameters->alloc.dptr;
    return CUDA_SUCCESS;
}

static CUresult check_type(CUgraphNode node, CUgraphNodeType type)
{
    TRY(object_check(node, NODE));
    return node->content.type == type ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    ENTER();
    TRY(object_check(node, NODE));
    *type = node->content.type;
    return CUDA_SUCCESS;
}

/* The arguments stay the node's own. */
static CUresult get_kernel(CUgraphNode node, void *launch, size_t bytes)
{
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL));
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = node->content.kernel;
    kernel.kernelParams = node->arguments;
    kernel.extra = NULL;
    memcpy(launch, &kernel, bytes);
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    ENTER();
    return get_kernel(node, launch, sizeof *launch);
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    ENTER();
    return get_kernel(node, launch, sizeof *launch);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUlaunchAttributeID id,
                                       CUlaunchAttributeValue *value)
{
    ENTER();
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL));
    memset(value, 0, sizeof *value);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = node->content.cooperative;
    if (id != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
        return CUDA_SUCCESS;
    value->deviceUpdatableKernelNode.deviceUpdatable = node->content.device_updatable;
    return driver_version >= 12040 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *copy)
{
    ENTER();
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_MEMCPY));
    *copy = node->content.copy;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *fill)
{
    ENTER();
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_MEMSET));
    *fill = node->content.fill;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    ENTER();
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_GRAPH));
    *child = node->content.child;
    return CUDA_SUCCESS;
}

static CUresult change(CUgraphNode node, const CUgraphNodeParams *parameters)
{
    struct content next;
    TRY(check_type(node, parameters->type));
    TRY(graph_check_writable(node->graph));
    TRY(content_of(&next, parameters));
    if (content_is_unique(&next))
        return CUDA_ERROR_NOT_SUPPORTED;
    content_replace(&node->content, &next);
    if (next.child) {
        CUgraph child = graph_copy(next.child);
        child->embedded = true;
        graph_free(node->content.child);
        node->content.child = child;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *parameters)
{
    ENTER();
    return change(node, parameters);
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    ENTER();
    CUgraphNodeParams parameters = kernel_v1_parameters(launch);
    return change(node, &parameters);
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    ENTER();
    return change(node, PARAMETERS(KERNEL, kernel, *launch));
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *copy)
{
    ENTER();
    return change(node, PARAMETERS(MEMCPY, memcpy.copyParams, *copy));
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *set)
{
    ENTER();
    return change(node, PARAMETERS(MEMSET, memset, *set));
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER();
    return change(node, PARAMETERS(HOST, host, *host));
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event)
{
    ENTER();
    return change(node, PARAMETERS(EVENT_RECORD, eventRecord.event, event));
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event)
{
    ENTER();
    return change(node, PARAMETERS(WAIT_EVENT, eventWait.event, event));
}
