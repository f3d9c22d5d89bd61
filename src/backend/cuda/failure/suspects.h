/* Finds the launches that may be in flight, and names them for a report. */
#pragma once

#include "backend/cuda/context.h"
#include "core/model/failure.h"

/* The unfinished launches of one kernel or graph from one place. */
struct kt_live_suspect {
    struct kt_kernel *kernel; /* NULL for launches that were not recorded. */
    uint32_t origin;
    uint64_t launches, queued_ns; /* When the first was queued. */
    /* Only for a graph whose kernels have yet to take its place. */
    CUgraphExec graph;
    bool is_twin;
};

struct kt_suspects {
    struct kt_live_suspect list[KT_MAX_SUSPECTS];
    size_t count;
    uint64_t launches_left_out;
};

/* Learns what the context's readings and events tell of its trails. Calls no driver. */
void kt_suspects_narrow(struct kt_cuda_context *context);

/* False after a bounded wait, since a signal may have stopped the holder. */
bool kt_suspects_lock(void);
void kt_suspects_unlock(void);

/* Adds the context's, oldest first. Needs that lock. It calls no driver. */
void kt_suspects_find(struct kt_suspects *suspects, struct kt_cuda_context *context);

/* On a large stack, since it reads symbols. */
void kt_suspects_describe(const struct kt_suspects *suspects, struct kt_failure *failure);

/* For a forked child. */
void kt_suspects_forget(void);
