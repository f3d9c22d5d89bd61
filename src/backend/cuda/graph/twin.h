/* A graph's twin does the same work, with a stamp before and after each kernel. It is launched in
 * place of the program's executable, which stays as it is. */
#pragma once

#include "backend/cuda/graph/topology.h"

struct kt_twin;

/* Where a twin's launch is in its stream's trail. */
struct kt_twin_place {
    struct kt_trail *trail;
    uint64_t queued_ns;
    uint64_t covered_ns; /* Its end tells that whatever had been queued by then has finished. */
};

struct kt_twin_recipe {
    struct kt_cuda_context *context;
    CUgraph clone;                      /* Left as it is. */
    const struct kt_topology *topology; /* Of the program's executable. */
    unsigned long long flags;
    /* A twin of the graph as it was, whose executable is taken over and updated; or NULL. */
    struct kt_twin *outdated;
};

/* Under a context guard, and with the context kept idle unless there is an outdated twin.
 * NULL when it cannot be built. */
struct kt_twin *kt_twin_build(const struct kt_twin_recipe *recipe);

/* Destroys the executable now, since it holds the program's user objects. Accepts NULL. */
void kt_twin_discard(struct kt_twin *twin);

/* The next six need the lock of the twin's executable. */

bool kt_twin_upload(const struct kt_twin *twin, CUstream stream);

/* Makes it ready to be launched, and returns its executable. NULL while its last launch runs. */
CUgraphExec kt_twin_prepare(struct kt_twin *twin);

/* After that launch, in this order. `launch` has what its kernels' readings share, and
 * `submission` is from kt_record_submission(). `origin` is for kernels that no capture gave one. */
void kt_twin_count(struct kt_twin *twin, struct kt_site site, uint32_t origin);
void kt_twin_launched(struct kt_twin *twin, const struct kt_reading *launch, uint32_t submission,
                      struct kt_sampler *sampler, const struct kt_twin_place *place);

/* If that launch was queued then and is still running, visits its kernels that have not ended.
 * With `only_begun`, it leaves out those whose stamps say that they have not begun. */
void kt_twin_each_unfinished(const struct kt_twin *twin, uint64_t queued_ns, bool only_begun,
                             void (*visit)(const struct kt_shape *shape, uint32_t origin, void *),
                             void *argument);

/* Records the readings of its last launch, if they are in. */
void kt_twin_read(struct kt_twin *twin);

/* How much longer it runs than the program's executable. */
double kt_twin_gpu_cost_ns(const struct kt_twin *twin);

/* What one stamp adds to a graph, until a twin has measured it. */
#define KT_USUAL_GRAPH_STAMP_NS 800.0

/* Any thread. Reads all of the context's twins, and returns whether any is still running. */
bool kt_twins_read(const struct kt_cuda_context *context);

/* Once the GPU will write no more stamps. Returns how many readings that lost. */
uint64_t kt_twins_abandon(const struct kt_cuda_context *context);

/* For a forked child. */
void kt_twins_forget(void);
