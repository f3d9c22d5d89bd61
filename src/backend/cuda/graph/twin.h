/* A graph's twin does the same work, with event nodes in line before and after each kernel. It is
 * launched in place of the program's executable, which stays as it is. */
#pragma once

#include "backend/cuda/graph/topology.h"
#include "core/live/record.h"

struct kt_twin;

/* Under a context guard. `source` is left as it is; `topology` pairs up with it, and says which
 * nodes are disabled. NULL when it cannot be built. */
struct kt_twin *kt_twin_build(struct kt_cuda_context *context, CUgraph source,
                              const struct kt_topology *topology, unsigned long long flags);

/* Destroys the executable now, since it holds the program's user objects. The events stay until
 * their readings are in. Accepts NULL. */
void kt_twin_discard(struct kt_twin *twin);

/* Whether the last launch's readings are still to come. It must not be launched until they are. */
bool kt_twin_is_busy(const struct kt_twin *twin);

/* True once the GPU has run the twin's last kernel. */
bool kt_twin_has_finished(const struct kt_twin *twin);

CUgraphExec kt_twin_executable(const struct kt_twin *twin);
double kt_twin_gpu_cost_ns(const struct kt_twin *twin);

/* After a launch: counts its kernels. kt_twin_read() or kt_twin_lose_readings() follows. */
void kt_twin_launched(struct kt_twin *twin, struct kt_site site, struct kt_sampler *sampler);

/* With the context's lock held. `whole` is the reading of the launch as a whole. */
void kt_twin_read(struct kt_twin *twin, const struct kt_reading *whole);
/* Returns how many readings were lost. */
uint64_t kt_twin_lose_readings(struct kt_twin *twin);
