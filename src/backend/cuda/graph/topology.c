#include "backend/cuda/graph/topology.h"

#include <stdlib.h>

bool kt_plan_set_kernel(struct kt_plan_node *node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    CUcontext handle = params->ctx;

    /* An update cannot move a node to another context. */
    if (!node->context && (handle || KT_CALL(cuCtxGetCurrent, &handle)))
        node->context = kt_cuda_context_get(handle);
    if (!node->context)
        return false;

    struct kt_function function =
        kt_function_get(node->context, params->func ? params->func : (CUfunction)params->kern);
    node->kernel = function.kernel;
    node->dims = KT_DIMS_OF(params);
    node->shape = kt_function_shape(node->context, function, &node->dims);
    return true;
}

void kt_plan_copy_kernels(struct kt_plan_node *to, const struct kt_plan *from)
{
    for (uint32_t i = 0; i < from->node_count; i++) {
        to[i].kernel = from->nodes[i].kernel;
        to[i].dims = from->nodes[i].dims;
        to[i].shape = from->nodes[i].shape;
    }
}

static bool read_node(struct kt_plan_node *node)
{
    CUDA_KERNEL_NODE_PARAMS params = {0};

    if (!KT_CALL(cuGraphNodeGetType, node->handle, &node->type))
        return false;
    if (node->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return true;
    if (!KT_CALL(cuGraphKernelNodeGetParams_v2, node->handle, &params) &&
        !KT_CALL(cuGraphKernelNodeGetParams, node->handle, &params))
        return false;
    /* The program may have named only the CUkernel that the function was made from. */
    if (params.func && params.kern)
        kt_function_was_derived(params.func, params.kern);
    return kt_plan_set_kernel(node, &params);
}

static bool append_nodes(struct kt_plan *plan, CUgraph graph)
{
    size_t count = 0;
    if (!KT_CALL(cuGraphGetNodes, graph, NULL, &count))
        return false;
    if (!count)
        return true;

    struct kt_plan_node *nodes = reallocarray(plan->nodes, plan->node_count + count, sizeof *nodes);
    if (!nodes)
        return false;
    plan->nodes = nodes;

    CUgraphNode *handles = calloc(count, sizeof(CUgraphNode));
    bool read = handles && KT_CALL(cuGraphGetNodes, graph, handles, &count);
    for (size_t i = 0; read && i < count; i++) {
        nodes[plan->node_count] = (struct kt_plan_node){.handle = handles[i], .graph = graph};
        read = read_node(&nodes[plan->node_count++]);
    }
    free(handles);
    return read;
}

/* A graph's own nodes come first, then each child's in turn, so a child's stay together. */
static bool append_graph(struct kt_plan *plan, CUgraph graph)
{
    uint32_t first = plan->node_count;
    if (!append_nodes(plan, graph))
        return false;

    for (uint32_t i = first, end = plan->node_count; i < end; i++) {
        CUgraph child;
        if (plan->nodes[i].type != CU_GRAPH_NODE_TYPE_GRAPH)
            continue;
        plan->nodes[i].first_child = plan->node_count;
        if (!KT_CALL(cuGraphChildGraphNodeGetGraph, plan->nodes[i].handle, &child) ||
            !append_graph(plan, child))
            return false;
        plan->nodes[i].end_of_children = plan->node_count;
    }
    return true;
}

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct kt_plan_index *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct kt_plan_index *)right)->handle;
    return (a > b) - (a < b);
}

static bool index_nodes(struct kt_plan *plan)
{
    plan->by_handle = calloc(plan->node_count + 1, sizeof *plan->by_handle);
    if (!plan->by_handle)
        return false;
    for (uint32_t i = 0; i < plan->node_count; i++)
        plan->by_handle[i] = (struct kt_plan_index){plan->nodes[i].handle, i};
    qsort(plan->by_handle, plan->node_count, sizeof *plan->by_handle, compare_handles);
    return true;
}

struct kt_plan_node *kt_plan_find(const struct kt_plan *plan, CUgraphNode handle)
{
    if (!plan->node_count)
        return NULL;
    const struct kt_plan_index *found =
        bsearch(&(struct kt_plan_index){handle}, plan->by_handle, plan->node_count,
                sizeof *plan->by_handle, compare_handles);
    return found ? &plan->nodes[found->node] : NULL;
}

static bool get_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                      size_t *count)
{
    if (kt_driver.cuGraphGetEdges_v2)
        return KT_CALL(cuGraphGetEdges_v2, graph, from, to, data, count);
    return KT_CALL(cuGraphGetEdges, graph, from, to, count);
}

static bool append_edges(struct kt_plan *plan, CUgraph graph)
{
    size_t count = 0;
    if (!get_edges(graph, NULL, NULL, NULL, &count))
        return false;
    if (!count)
        return true;

    struct kt_plan_edge *edges = reallocarray(plan->edges, plan->edge_count + count, sizeof *edges);
    if (!edges)
        return false;
    plan->edges = edges;

    CUgraphNode *ends = calloc(2 * count, sizeof(CUgraphNode));
    CUgraphEdgeData *data = calloc(count, sizeof *data);
    bool read = ends && data && get_edges(graph, ends, ends + count, data, &count);
    for (size_t i = 0; read && i < count; i++) {
        struct kt_plan_node *from = kt_plan_find(plan, ends[i]);
        struct kt_plan_node *to = kt_plan_find(plan, ends[count + i]);
        read = from && to;
        if (read)
            edges[plan->edge_count++] = (struct kt_plan_edge){
                (uint32_t)(from - plan->nodes), (uint32_t)(to - plan->nodes), data[i]};
    }
    free(ends);
    free(data);
    return read;
}

static int compare_edges(const void *left, const void *right)
{
    const struct kt_plan_edge *a = left, *b = right;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

bool kt_plan_read(struct kt_plan *plan, CUgraph graph)
{
    *plan = (struct kt_plan){0};

    bool read = append_graph(plan, graph) && index_nodes(plan);
    for (uint32_t i = 0; read && i < plan->node_count; i++)
        if (i == 0 || plan->nodes[i].graph != plan->nodes[i - 1].graph)
            read = append_edges(plan, plan->nodes[i].graph);
    if (!read)
        kt_plan_free(plan);
    else if (plan->edge_count)
        qsort(plan->edges, plan->edge_count, sizeof *plan->edges, compare_edges);
    return read;
}

void kt_plan_free(struct kt_plan *plan)
{
    free(plan->nodes);
    free(plan->edges);
    free(plan->by_handle);
    *plan = (struct kt_plan){0};
}

/* Compares the nodes from `first` to `end` with all of the other plan's. */
static bool range_pairs_up(const struct kt_plan *plan, uint32_t first, uint32_t end,
                           const struct kt_plan *other)
{
    uint32_t matched = 0;

    if (end - first != other->node_count)
        return false;
    for (uint32_t i = 0; i < other->node_count; i++)
        if (plan->nodes[first + i].type != other->nodes[i].type)
            return false;
    for (uint32_t i = 0; i < plan->edge_count; i++) {
        const struct kt_plan_edge *edge = &plan->edges[i];
        if (edge->to < first || edge->to >= end)
            continue;
        if (matched == other->edge_count || edge->from - first != other->edges[matched].from ||
            edge->to - first != other->edges[matched].to)
            return false;
        matched++;
    }
    return matched == other->edge_count;
}

bool kt_plans_pair_up(const struct kt_plan *a, const struct kt_plan *b)
{
    return range_pairs_up(a, 0, a->node_count, b);
}

bool kt_plan_child_pairs_up(const struct kt_plan *plan, const struct kt_plan_node *child,
                            const struct kt_plan *replacement)
{
    return range_pairs_up(plan, child->first_child, child->end_of_children, replacement);
}
