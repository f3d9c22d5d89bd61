/* Graphs, their nodes, and executable graphs. */
#pragma once

#include "driver/stream.h"

/* What a node does. A node owns the child graph of its content. */
struct content {
    CUgraphNodeType type;
    struct work work;
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    bool cooperative, device_updatable;
    CUevent event;
    uint64_t serial; /* Of its function or its event, which must still exist at a launch. */
    CUgraph child;   /* Or the body of a conditional node. */
    bool condition;
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
};

struct CUgraphNode_st {
    struct object object;
    CUgraph graph;
    size_t index;
    uint64_t original; /* The serial of the node that this is a copy of. */
    struct content content;
    void *arguments[1];
    bool disabled;
};

struct edge {
    CUgraphNode from, to;
    CUgraphEdgeData data;
};

struct CUuserObject_st {
    CUDA_HOST_NODE_PARAMS destructor;
    unsigned references;
};

struct CUgraph_st {
    struct object object;
    node_list nodes;
    LIST(struct edge) edges;
    LIST(CUuserObject) user_objects;
    bool embedded;
};

struct CUgraphExec_st {
    struct object object;
    CUgraph graph;   /* Its own copy. */
    uint64_t source; /* The serial of the graph that it was made from. */
    CUdevice device;
    bool upload_is_unused;
    size_t nodes; /* With those of its children. */
    struct operation *last_launch, *last_upload;
};

CUgraph graph_new(void);
CUgraph graph_copy(CUgraph graph);
void graph_free(CUgraph graph);
/* Holds those of the other graph in place of its own. */
void graph_take_user_objects(CUgraph graph, CUgraph from);
/* Also that the profiler leaves the program's graphs as they are. */
CUresult graph_check_writable(CUgraph graph);
CUresult graph_connect(CUgraph graph, struct edge edge);
/* Whether a node of the graph or its children passes the test. */
bool graph_has(CUgraph graph, bool (*test)(const struct content *content));
/* The copy of a node, in the graph or, if `deep`, its children. NULL when there is none. */
CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original, bool deep);
/* With those of its children. */
size_t graph_count_nodes(CUgraph graph);

/* Each node's edges, in the order in which they were made, as linked lists of edge indices. */
#define NO_INDEX SIZE_MAX
struct links {
    size_t *first; /* By node. The caller frees this. */
    size_t *next;  /* By edge. */
};
struct links graph_links(CUgraph graph, bool incoming);
/* Node indices, branch by branch, each after those that it depends on; NULL for a cycle. The
 * caller frees it. */
size_t *graph_order(CUgraph graph);

/* Counts it in or out of its context's graphs that were uploaded and never launched. */
void executable_mark_upload(CUgraphExec executable, bool unused);

/* Copies the content's child graph. */
CUgraphNode node_new(CUgraph graph, const struct content *content);

/* Allocation and conditional nodes: a graph with one cannot be cloned, embedded or run twice. */
bool content_is_unique(const struct content *content);
bool content_is_device_updatable(const struct content *content);
/* The context is for a CUkernel; NULL means the launch's own, or the current one. */
CUresult content_of_kernel(struct content *content, const CUDA_KERNEL_NODE_PARAMS_v2 *launch,
                           CUcontext context);
CUresult content_of(struct content *content, const CUgraphNodeParams *parameters);
/* Takes the new parameters, and keeps the attributes. */
void content_replace(struct content *content, const struct content *next);

/* The parameters of the functions for one type of node, in the general form. */
CUgraphNodeParams kernel_v1_parameters(const CUDA_KERNEL_NODE_PARAMS_v1 *launch);
#define PARAMETERS(TYPE, field, value) \
    (&(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_##TYPE, .field = (value)})
