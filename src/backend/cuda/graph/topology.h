/* A graph's nodes and edges as plain arrays, with its child graphs' among them. */
#pragma once

#include "backend/cuda/copy/transfer.h"
#include "backend/cuda/function.h"

struct kt_topology_node {
    CUgraphNode handle;
    CUgraph graph; /* The graph, or child graph, that holds it. */
    int type;
    bool disabled;
    uint32_t clone_index;                  /* Of its copy, in a clone of what it last ran. */
    uint32_t first_input, inputs, outputs; /* Edges. */
    /* For a child graph's node: where its own nodes are. */
    uint32_t first_child, end_of_children;
    uint32_t origin; /* Of its launch during the capture; 0 when unknown. */
    /* For a kernel. */
    CUcontext owner; /* The handle of its context, which may be a green one. */
    struct kt_cuda_context *context;
    struct kt_kernel *kernel;
    struct kt_shape *shape;
    /* A server keeps 100,000 nodes, so these two share their room. */
    union {
        struct kt_dims dims;         /* With a kernel. */
        struct kt_transfer transfer; /* Otherwise. Has no bytes unless it is a copy or a fill. */
    };
};

struct kt_topology_edge {
    uint32_t from, to;
    CUgraphEdgeData data;
};

struct kt_topology_index {
    CUgraphNode handle;
    uint32_t node;
};

/* Nodes are in the order in which they were added, which a clone keeps. Edges are sorted by the
 * node that they lead to, and then in the order in which they were added. */
struct kt_topology {
    struct kt_topology_node *nodes;
    struct kt_topology_edge *edges;
    struct kt_topology_index *by_handle;
    uint32_t node_count, edge_count, kernel_count, transfer_count;
    bool records_events; /* The program may be timing its parts. */
};

/* Under a context guard. After false the topology is empty. */
bool kt_topology_read(struct kt_topology *topology, CUgraph graph);
void kt_topology_free(struct kt_topology *topology);

/* NULL when the topology has no such node. */
struct kt_topology_node *kt_topology_find(const struct kt_topology *topology, CUgraphNode handle);

/* Makes the node a launch of this kernel. False when its context is unknown. */
bool kt_topology_set_kernel(struct kt_topology_node *node, const CUDA_KERNEL_NODE_PARAMS *params);

static inline bool kt_topology_node_runs_kernel(const struct kt_topology_node *node)
{
    return node->kernel && !node->disabled;
}

static inline uint64_t kt_topology_node_bytes(const struct kt_topology_node *node)
{
    return node->kernel ? 0 : node->transfer.bytes;
}

static inline bool kt_topology_node_runs_transfer(const struct kt_topology_node *node)
{
    return kt_topology_node_bytes(node) && !node->disabled;
}
