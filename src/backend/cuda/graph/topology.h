/* A graph's nodes and edges as plain arrays, with its child graphs' among them. */
#pragma once

#include "backend/cuda/function.h"

struct kt_topology_node {
    CUgraphNode handle;
    CUgraph graph; /* The graph, or child graph, that holds it. */
    int type;
    bool disabled;
    /* For a child graph's node: where its own nodes are. */
    uint32_t first_child, end_of_children;
    /* For a kernel. */
    struct kt_cuda_context *context;
    struct kt_kernel *kernel;
    struct kt_dims dims;
    struct kt_shape *shape;
};

struct kt_topology_edge {
    uint32_t from, to;
    CUgraphEdgeData data;
};

struct kt_topology_index {
    CUgraphNode handle;
    uint32_t node;
};

/* Nodes are in the order in which they were added, which a clone keeps. */
struct kt_topology {
    struct kt_topology_node *nodes;
    struct kt_topology_edge *edges;
    struct kt_topology_index *by_handle;
    uint32_t node_count, edge_count;
};

/* Under a context guard. After false the topology is empty. */
bool kt_topology_read(struct kt_topology *topology, CUgraph graph);
void kt_topology_free(struct kt_topology *topology);

/* NULL when the topology has no such node. */
struct kt_topology_node *kt_topology_find(const struct kt_topology *topology, CUgraphNode handle);

/* Whether the nodes at each index have the same type and the same edges. */
bool kt_topologies_pair_up(const struct kt_topology *a, const struct kt_topology *b);

/* Whether a child graph's nodes pair up with those of the topology of a replacement for it. */
bool kt_topology_child_pairs_up(const struct kt_topology *topology,
                                const struct kt_topology_node *child,
                                const struct kt_topology *replacement);

/* Makes the node a launch of this kernel. False when its context is unknown. */
bool kt_topology_set_kernel(struct kt_topology_node *node, const CUDA_KERNEL_NODE_PARAMS *params);

/* Copies what the nodes launch, but not their handles or whether they are disabled. */
void kt_topology_copy_kernels(struct kt_topology_node *to, const struct kt_topology *from);

static inline bool kt_topology_node_runs_kernel(const struct kt_topology_node *node)
{
    return node->kernel && !node->disabled;
}
