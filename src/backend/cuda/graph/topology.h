/* A graph's nodes and edges as plain arrays, with its child graphs' among them. */
#pragma once

#include "backend/cuda/function.h"

struct kt_plan_node {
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

struct kt_plan_edge {
    uint32_t from, to;
    CUgraphEdgeData data;
};

struct kt_plan_index {
    CUgraphNode handle;
    uint32_t node;
};

/* Nodes are in the order in which they were added, which a clone keeps. */
struct kt_plan {
    struct kt_plan_node *nodes;
    struct kt_plan_edge *edges;
    struct kt_plan_index *by_handle;
    uint32_t node_count, edge_count;
};

/* During a visit. After false the plan is empty. */
bool kt_plan_read(struct kt_plan *plan, CUgraph graph);
void kt_plan_free(struct kt_plan *plan);

/* NULL when the plan has no such node. */
struct kt_plan_node *kt_plan_find(const struct kt_plan *plan, CUgraphNode handle);

/* Whether the nodes at each index have the same type and the same edges. */
bool kt_plans_pair_up(const struct kt_plan *a, const struct kt_plan *b);

/* Whether a child graph's nodes pair up with those of the plan of a replacement for it. */
bool kt_plan_child_pairs_up(const struct kt_plan *plan, const struct kt_plan_node *child,
                            const struct kt_plan *replacement);

/* Makes the node a launch of this kernel. False when its context is unknown. */
bool kt_plan_set_kernel(struct kt_plan_node *node, const CUDA_KERNEL_NODE_PARAMS *params);

/* Copies what the nodes launch, but not their handles or whether they are disabled. */
void kt_plan_copy_kernels(struct kt_plan_node *to, const struct kt_plan *from);

static inline bool kt_plan_node_runs_kernel(const struct kt_plan_node *node)
{
    return node->kernel && !node->disabled;
}
