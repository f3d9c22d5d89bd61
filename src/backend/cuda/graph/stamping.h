/* Puts stamp kernels in line before and after the work in a graph. Unlike event nodes, they keep
 * parallel branches parallel, and do not make the graph's launch wait for its stream. */
#pragma once

#include "backend/cuda/graph/topology.h"

/* The stamps around one kernel, copy or fill, by their indexes. */
struct kt_probe {
    uint32_t before, after;
    uint32_t branch; /* Kernels of one branch cannot overlap. */
    /* Another stamp follows at once. The step to it is what stamps add to a reading, which differs
     * between graphs. */
    bool has_control;
    bool is_overlapped; /* A programmatic edge leads from it. */
    struct kt_shape *shape;
    uint32_t origin; /* As in its node. */
    uint64_t bytes;  /* Of a copy or a fill. */
    struct kt_ticket ticket;
};

struct kt_stamping {
    struct kt_cuda_context *context;
    _Atomic uint64_t *stamps; /* In the context's stamp memory. */
    struct kt_probe *probes;  /* With room for each kernel, copy and fill. */
    CUcontext owner;          /* Of the first kernel, for the stamps of copies and fills. */
    uint32_t stamp_count, node_count, probe_count;
    uint32_t unstamped_count; /* Of the copies that are only counted, which follow the probes. */
    uint32_t next_control;    /* The first probe that may have one. */
};

/* The most stamps that a graph with so many probes needs. */
uint32_t kt_stamping_most_stamps(uint32_t probes);

/* Under a context guard. Changes the graph that the topology was read from, and fills in the counts
 * and the probes. Disabled nodes get no stamps. */
bool kt_stamping_insert(struct kt_stamping *stamping, const struct kt_topology *topology);
