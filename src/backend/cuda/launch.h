/* Counts one launch, and times it when the budget draws it. Any thread. These keep errno. */
#pragma once

#include "backend/cuda/event_pair.h"

/* On the hook's stack. Only launch.c looks inside. */
struct kt_launch {
    struct kt_target target;
    struct kt_cell *cell; /* NULL when the launch is not being recorded. */
    struct kt_work work;
    bool has_work;
    double weight;
    int *error_number; /* The thread's errno, which takes a call to find. */

    /* The rest is set only when the weight is above 0. */
    struct kt_event_pair *pair;
    struct kt_gate *gate;
    struct kt_context_guard guard;
    bool backlog, has_marker, is_graph;
    uint64_t began_ns, called_ns;
};

struct kt_launch_request {
    CUfunction function;
    CUstream stream; /* Not 0: see kt_stream_or(). */
    struct kt_dims dims;
    bool overlaps_previous; /* A programmatic dependent launch. */
    bool count_only;
};

/* Stream 0 is the legacy stream to some entry points, and the per-thread one to others. */
static inline CUstream kt_stream_or(CUstream stream, CUstream meaning_of_0)
{
    return stream ? stream : meaning_of_0;
}

void kt_launch_begin(struct kt_launch *launch, const struct kt_launch_request *request);

/* For a graph that is timed whole, under this shape, while recording. */
void kt_launch_begin_graph(struct kt_launch *launch, const struct kt_target *target,
                           struct kt_shape *shape, struct kt_site site, const struct kt_work *work);

void kt_launch_end(struct kt_launch *launch, CUresult result);
