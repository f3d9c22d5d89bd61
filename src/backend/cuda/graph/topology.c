#include "backend/cuda/graph/topology.h"

#include "backend/cuda/code/provenance.h"
#include "backend/cuda/graph/capture.h"

#include <stdlib.h>

bool kt_topology_set_kernel(struct kt_topology_node *node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    CUcontext handle = params->ctx;

    /* An update cannot move a node to another context. */
    if (!node->context && (handle || KT_CALL(cuCtxGetCurrent, &handle))) {
        node->owner = handle;
        node->context = kt_cuda_context_get(handle);
    }
    if (!node->context)
        return false;

    struct kt_function function =
        kt_function_get(node->context, params->func ? params->func : (CUfunction)params->kern);
    node->kernel = function.kernel;
    node->dims = KT_DIMS_OF(params);
    node->shape = kt_function_shape(node->context, function, &node->dims);
    return true;
}

static bool read_transfer(struct kt_topology_node *node)
{
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;

    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY &&
        KT_CALL(cuGraphMemcpyNodeGetParams, node->handle, &copy))
        node->transfer = kt_transfer_3d(&copy);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET &&
             KT_CALL(cuGraphMemsetNodeGetParams, node->handle, &fill))
        node->transfer = kt_transfer_fill_node(&fill);
    else
        return false;
    node->origin = kt_capture_origin(node->handle, &(struct kt_dims){0});
    return true;
}

static bool is_transfer(const struct kt_topology_node *node)
{
    return node->type == CU_GRAPH_NODE_TYPE_MEMCPY || node->type == CU_GRAPH_NODE_TYPE_MEMSET;
}

static bool read_node(struct kt_topology_node *node)
{
    CUDA_KERNEL_NODE_PARAMS params = {0};

    if (!KT_CALL(cuGraphNodeGetType, node->handle, &node->type))
        return false;
    if (node->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return !is_transfer(node) || read_transfer(node);
    if (!KT_CALL(cuGraphKernelNodeGetParams_v2, node->handle, &params) &&
        !KT_CALL(cuGraphKernelNodeGetParams, node->handle, &params))
        return false;
    /* The program may have named only the CUkernel that the function was made from. */
    kt_provenance_function_of_kernel(params.func, params.kern, params.ctx);
    if (!kt_topology_set_kernel(node, &params))
        return false;
    node->origin = kt_capture_origin(node->handle, &node->dims);
    if (node->origin)
        node->shape->last_origin = node->origin;
    return true;
}

static bool append_nodes(struct kt_topology *topology, CUgraph graph)
{
    size_t count = 0;
    if (!KT_CALL(cuGraphGetNodes, graph, NULL, &count))
        return false;
    if (!count)
        return true;

    struct kt_topology_node *nodes =
        reallocarray(topology->nodes, topology->node_count + count, sizeof *nodes);
    if (!nodes)
        return false;
    topology->nodes = nodes;

    CUgraphNode *handles = calloc(count, sizeof(CUgraphNode));
    bool read = handles && KT_CALL(cuGraphGetNodes, graph, handles, &count);
    for (size_t i = 0; read && i < count; i++) {
        nodes[topology->node_count] = (struct kt_topology_node){
            .handle = handles[i], .graph = graph, .clone_index = topology->node_count};
        read = read_node(&nodes[topology->node_count++]);
    }
    free(handles);
    return read;
}

/* A graph's own nodes come first, then each child's in turn, so a child's stay together. */
static bool append_graph(struct kt_topology *topology, CUgraph graph)
{
    uint32_t first = topology->node_count;
    if (!append_nodes(topology, graph))
        return false;

    for (uint32_t i = first, end = topology->node_count; i < end; i++) {
        CUgraph child;
        if (topology->nodes[i].type != CU_GRAPH_NODE_TYPE_GRAPH)
            continue;
        topology->nodes[i].first_child = topology->node_count;
        if (!KT_CALL(cuGraphChildGraphNodeGetGraph, topology->nodes[i].handle, &child) ||
            !append_graph(topology, child))
            return false;
        topology->nodes[i].end_of_children = topology->node_count;
    }
    return true;
}

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct kt_topology_index *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct kt_topology_index *)right)->handle;
    return (a > b) - (a < b);
}

static bool index_nodes(struct kt_topology *topology)
{
    topology->by_handle = calloc(topology->node_count + 1, sizeof *topology->by_handle);
    if (!topology->by_handle)
        return false;
    for (uint32_t i = 0; i < topology->node_count; i++)
        topology->by_handle[i] = (struct kt_topology_index){topology->nodes[i].handle, i};
    qsort(topology->by_handle, topology->node_count, sizeof *topology->by_handle, compare_handles);
    return true;
}

struct kt_topology_node *kt_topology_find(const struct kt_topology *topology, CUgraphNode handle)
{
    if (!topology->node_count)
        return NULL;
    const struct kt_topology_index *found =
        bsearch(&(struct kt_topology_index){handle}, topology->by_handle, topology->node_count,
                sizeof *topology->by_handle, compare_handles);
    return found ? &topology->nodes[found->node] : NULL;
}

/* Not cuGraphGetEdges, which does not keep the order of a node's dependencies. */
static bool get_inputs(CUgraphNode node, CUgraphNode *from, CUgraphEdgeData *data, size_t *count)
{
    if (kt_driver.cuGraphNodeGetDependencies_v2)
        return KT_CALL(cuGraphNodeGetDependencies_v2, node, from, data, count);
    return KT_CALL(cuGraphNodeGetDependencies, node, from, count);
}

/* `handles` and `data` have room for the node's inputs. */
static bool append_inputs(struct kt_topology *topology, uint32_t index, CUgraphNode *handles,
                          CUgraphEdgeData *data)
{
    struct kt_topology_node *node = &topology->nodes[index];
    size_t count = node->inputs;

    node->first_input = topology->edge_count;
    if (count && !get_inputs(node->handle, handles, data, &count))
        return false;
    for (uint32_t i = 0; i < node->inputs; i++) {
        struct kt_topology_node *from = kt_topology_find(topology, handles[i]);
        if (!from)
            return false;
        from->outputs++;
        topology->edges[topology->edge_count++] =
            (struct kt_topology_edge){(uint32_t)(from - topology->nodes), index, data[i]};
    }
    return true;
}

static bool read_edges(struct kt_topology *topology)
{
    size_t edges = 0, most = 0;

    for (uint32_t i = 0; i < topology->node_count; i++) {
        size_t count = 0;
        if (!get_inputs(topology->nodes[i].handle, NULL, NULL, &count))
            return false;
        topology->nodes[i].inputs = (uint32_t)count;
        edges += count;
        most = count > most ? count : most;
    }
    topology->edges = calloc(edges + 1, sizeof *topology->edges);
    CUgraphNode *handles = calloc(most + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *data = calloc(most + 1, sizeof *data);
    bool read = topology->edges && handles && data;
    for (uint32_t i = 0; read && i < topology->node_count; i++)
        read = append_inputs(topology, i, handles, data);
    free(handles);
    free(data);
    return read;
}

bool kt_topology_read(struct kt_topology *topology, CUgraph graph)
{
    *topology = (struct kt_topology){0};

    if (!append_graph(topology, graph) || !index_nodes(topology) || !read_edges(topology)) {
        kt_topology_free(topology);
        return false;
    }
    for (uint32_t i = 0; i < topology->node_count; i++) {
        topology->kernel_count += topology->nodes[i].kernel != NULL;
        topology->transfer_count += is_transfer(&topology->nodes[i]);
        topology->records_events |= topology->nodes[i].type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    }
    return true;
}

void kt_topology_free(struct kt_topology *topology)
{
    free(topology->nodes);
    free(topology->edges);
    free(topology->by_handle);
    *topology = (struct kt_topology){0};
}
