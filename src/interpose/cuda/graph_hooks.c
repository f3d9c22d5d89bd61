/* Every call that makes, changes or destroys an executable graph. */
#include "backend/cuda/graph/graph.h"
#include "backend/cuda/graph/twin_cache.h"
#include "interpose/cuda/hook.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own. */
#define GRAPH_HOOK(name, parameters, arguments, on_success) \
    KT_SLOW_HOOK(name, parameters, arguments,               \
                 KT_THEN(KT_WITH_MEMORY_OF_TWINS(real arguments), on_success))
/* NOLINTEND(bugprone-macro-parentheses) */

#define INSTANTIATE_WITH_LOG_HOOK(name)                                                            \
    GRAPH_HOOK(                                                                                    \
        name, (CUgraphExec * made, CUgraph graph, CUgraphNode * culprit, char *log, size_t bytes), \
        (made, graph, culprit, log, bytes), kt_graph_instantiated(*made, graph, 0))
INSTANTIATE_WITH_LOG_HOOK(cuGraphInstantiate)
INSTANTIATE_WITH_LOG_HOOK(cuGraphInstantiate_v2)

#define INSTANTIATE_WITH_PARAMS_HOOK(name)                                                        \
    GRAPH_HOOK(name, (CUgraphExec * made, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS * params), \
               (made, graph, params), kt_graph_instantiated(*made, graph, params->flags))
INSTANTIATE_WITH_PARAMS_HOOK(cuGraphInstantiateWithParams)
INSTANTIATE_WITH_PARAMS_HOOK(cuGraphInstantiateWithParams_ptsz)

GRAPH_HOOK(cuGraphInstantiateWithFlags,
           (CUgraphExec * made, CUgraph graph, unsigned long long flags), (made, graph, flags),
           kt_graph_instantiated(*made, graph, flags))

KT_HOOK(cuGraphExecDestroy, (CUgraphExec executable), (executable),
        (kt_graph_destroying(executable), real(executable)))

GRAPH_HOOK(cuGraphExecUpdate,
           (CUgraphExec executable, CUgraph graph, CUgraphNode *culprit, void *outcome),
           (executable, graph, culprit, outcome), kt_graph_updated(executable, graph))
GRAPH_HOOK(cuGraphExecUpdate_v2, (CUgraphExec executable, CUgraph graph, void *outcome),
           (executable, graph, outcome), kt_graph_updated(executable, graph))
GRAPH_HOOK(cuGraphNodeSetEnabled, (CUgraphExec executable, CUgraphNode node, unsigned enabled),
           (executable, node, enabled), kt_graph_node_enabled(executable, node, enabled))

#define REPEATER(setter)                                                \
    static bool repeat_##setter(CUgraphNode node, const void *argument) \
    {                                                                   \
        return KT_CALL(setter, node, (void *)argument);                 \
    }
#define CHANGED(...) kt_graph_node_changed(executable, node, &(struct kt_node_change){__VA_ARGS__})

/* `setter` is the function that makes the same change to a plain graph. */
#define SETTER_HOOK(name, setter, type, ...)                                  \
    REPEATER(setter)                                                          \
    GRAPH_HOOK(name, (CUgraphExec executable, CUgraphNode node, type params), \
               (executable, node, params), CHANGED(repeat_##setter, params, __VA_ARGS__))

SETTER_HOOK(cuGraphExecHostNodeSetParams, cuGraphHostNodeSetParams, const void *, NULL)
SETTER_HOOK(cuGraphExecEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent, CUevent, NULL)
SETTER_HOOK(cuGraphExecEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent, CUevent, NULL)
SETTER_HOOK(cuGraphExecBatchMemOpNodeSetParams, cuGraphBatchMemOpNodeSetParams, const void *, NULL)
SETTER_HOOK(cuGraphExecExternalSemaphoresSignalNodeSetParams,
            cuGraphExternalSemaphoresSignalNodeSetParams, const void *, NULL)
SETTER_HOOK(cuGraphExecExternalSemaphoresWaitNodeSetParams,
            cuGraphExternalSemaphoresWaitNodeSetParams, const void *, NULL)
SETTER_HOOK(cuGraphExecKernelNodeSetParams_v2, cuGraphKernelNodeSetParams_v2,
            const CUDA_KERNEL_NODE_PARAMS *, params)
SETTER_HOOK(cuGraphExecNodeSetParams, cuGraphNodeSetParams, CUgraphNodeParams *,
            params->type == CU_GRAPH_NODE_TYPE_KERNEL ? &params->kernel : NULL,
            params->type == CU_GRAPH_NODE_TYPE_MEMCPY ? &params->memcpy.copyParams : NULL,
            params->type == CU_GRAPH_NODE_TYPE_MEMSET ? &params->memset : NULL,
            params->type == CU_GRAPH_NODE_TYPE_GRAPH ? params->graph.graph : NULL)

/* The first version of the struct ends early. */
static const CUDA_KERNEL_NODE_PARAMS *widen(CUDA_KERNEL_NODE_PARAMS *wide, const void *narrow)
{
    return memcpy(wide, narrow, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
}

SETTER_HOOK(cuGraphExecKernelNodeSetParams, cuGraphKernelNodeSetParams,
            const CUDA_KERNEL_NODE_PARAMS *, widen(&(CUDA_KERNEL_NODE_PARAMS){0}, params))

#define MEMORY_SETTER_HOOK(name, setter, field)                                                   \
    REPEATER(setter)                                                                              \
    GRAPH_HOOK(name,                                                                              \
               (CUgraphExec executable, CUgraphNode node, const void *params, CUcontext context), \
               (executable, node, params, context),                                               \
               CHANGED(repeat_##setter, params, .field = params, .context = context))
MEMORY_SETTER_HOOK(cuGraphExecMemcpyNodeSetParams, cuGraphMemcpyNodeSetParams, copy)
MEMORY_SETTER_HOOK(cuGraphExecMemsetNodeSetParams, cuGraphMemsetNodeSetParams, fill)

GRAPH_HOOK(cuGraphExecChildGraphNodeSetParams,
           (CUgraphExec executable, CUgraphNode node, CUgraph child), (executable, node, child),
           CHANGED(repeat_cuGraphNodeSetParams,
                   &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child},
                   .child = child))
