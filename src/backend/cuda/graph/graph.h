/* Follows the program's executable graphs, so that each replay counts what really ran.
 * Any thread, after the driver has accepted the program's call. They may change errno. */
#pragma once

#include "backend/cuda/graph/executable.h"

void kt_graph_instantiated(CUgraphExec executable, CUgraph source, unsigned long long flags);
void kt_graph_updated(CUgraphExec executable, CUgraph source);
void kt_graph_node_enabled(CUgraphExec executable, CUgraphNode node, bool enabled);

struct kt_node_change {
    /* Makes the same change to a node of a plain graph. */
    bool (*repeat)(CUgraphNode node, const void *argument);
    const void *argument;
    const CUDA_KERNEL_NODE_PARAMS *kernel; /* When a kernel node changes. */
    const CUDA_MEMCPY3D *copy;             /* When a copy changes. */
    const CUDA_MEMSET_NODE_PARAMS *fill;   /* When a fill changes. */
    CUgraph child;                         /* When a child graph changes. */
    CUcontext context;                     /* When `repeat` needs one to be current. */
};

void kt_graph_node_changed(CUgraphExec executable, CUgraphNode node,
                           const struct kt_node_change *change);

/* Before the driver's call, which frees the handle for other threads. Keeps errno. */
void kt_graph_destroying(CUgraphExec executable);

/* Set once the program can change executables in a way that ktrace does not see. */
extern atomic_bool kt_graphs_distrusted;

/* Returns the handle's record with its lock held, or NULL when there is none. */
struct kt_executable *kt_executable_lock(CUgraphExec handle);

/* For a thread that another may destroy the executable under. NULL also after that long. */
struct kt_executable *kt_executable_lock_within(CUgraphExec handle, uint64_t wait_ns);

/* For a forked child. */
void kt_graphs_forget(void);
