/* Finds the shapes whose readings include waiting for room on the GPU, behind the work of another
 * stream. */
#pragma once

#include "core/model/stats.h"

/* Kept for each shape. One thread at a time adds to it, while any may read it. */
struct kt_crowding {
    /* Its grid's blocks, over as many as the GPU can hold at once; 0 when unknown. */
    _Atomic double waves;
    /* Estimates, over all of its calls, of the time in which another stream filled the GPU. */
    _Atomic double beside_ns;
    _Atomic double behind_ns;  /* The part in which it came second, and ended with the other. */
    _Atomic uint64_t releases; /* The pairs of readings that behind_ns rests on. */
};

/* A reading, placed in time. */
struct kt_span {
    struct kt_crowding *crowding; /* Its shape's. */
    uint64_t start_ns, end_ns;
    uint64_t batch; /* Readings that share one other than 0 were drawn together. */
    double weight;
};

/* For two readings of different lanes that ran at once for so long. */
void kt_crowding_add(const struct kt_span *a, const struct kt_span *b, uint64_t overlap_ns);

void kt_crowding_reset(struct kt_crowding *crowding);

/* The statistics are the shape's in a snapshot, with its estimated total. */
bool kt_crowding_judge(const struct kt_crowding *crowding, const struct kt_stats *stats);
