/* Checking a node's parameters, and turning them into what it does. */
#include "driver/copy.h"
#include "driver/kernel.h"

#include <string.h>

bool content_is_unique(const struct content *content)
{
    return content->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
           content->type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
           content->type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

bool content_is_device_updatable(const struct content *content)
{
    return content->device_updatable;
}

CUgraphNodeParams kernel_v1_parameters(const CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    memcpy(&parameters.kernel, launch, sizeof *launch);
    return parameters;
}

CUresult content_of_kernel(struct content *content, const CUDA_KERNEL_NODE_PARAMS_v2 *launch,
                           CUcontext context)
{
    *content = (struct content){CU_GRAPH_NODE_TYPE_KERNEL, {STEP_JOB}, *launch};
    CUDA_KERNEL_NODE_PARAMS_v2 *kernel = &content->kernel;
    if (!kernel->func)
        kernel->func = (CUfunction)kernel->kern;
    TRY(object_check(kernel->func, KERNEL));
    CUcontext own = kernel->func->object.context;
    if (!context)
        context = own ? own : kernel->ctx;
    if (!context)
        TRY(context_current(&context));
    TRY(object_check(context, CONTEXT));

    kernel->kern = own ? NULL : (CUkernel)kernel->func;
    kernel->ctx = context;
    TRY(function_resolve(&kernel->func, context_home(context)));
    content->serial = kernel->func->object.serial;
    return launch_read(kernel, &content->work);
}

CUresult content_of(struct content *content, const CUgraphNodeParams *parameters)
{
    *content = (struct content){parameters->type};
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return content_of_kernel(content, &parameters->kernel, NULL);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return content_of_fill(content, &parameters->memset);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return content_of_copy(content, &parameters->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_HOST:
        content->work = (struct work){STEP_HOST, .host = parameters->host};
        return parameters->host.fn ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        content->child = parameters->graph.graph;
        TRY(object_check(content->child, GRAPH));
        return graph_has(content->child, content_is_unique) ? CUDA_ERROR_NOT_SUPPORTED
                                                            : CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        content->event = parameters->eventRecord.event;
        TRY(object_check(content->event, EVENT));
        content->serial = content->event->object.serial;
        content->work.step =
            content->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? STEP_NOTHING : STEP_EVENT;
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        content->condition = parameters->conditional.handle & 1;
        return parameters->conditional.type == CU_GRAPH_COND_TYPE_IF ? CUDA_SUCCESS
                                                                     : CUDA_ERROR_NOT_SUPPORTED;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

void content_replace(struct content *content, const struct content *next)
{
    content->work = next->work;
    content->kernel = next->kernel;
    content->copy = next->copy;
    content->fill = next->fill;
    content->event = next->event;
    content->serial = next->serial;
    content->condition = next->condition;
}

/* No kernel here sets a condition, so a handle need only hold its default: in the lowest bit. */
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags)
{
    ENTER();
    TRY(object_check(graph, GRAPH));
    TRY(object_check(context, CONTEXT));
    *handle = graph->object.serial << 1 | (value && flags == CU_GRAPH_COND_ASSIGN_DEFAULT);
    return CUDA_SUCCESS;
}
