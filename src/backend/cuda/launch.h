/* Counts one launch, and times it when the budget draws it. Any thread. These keep errno. */
#pragma once

#include "backend/cuda/streams/ordering.h"

/* On the hook's stack. Only launch.c and copy/copy.c look inside. */
struct kt_launch {
    struct kt_stream *stream;     /* NULL when nothing will run, or ktrace cannot follow it. */
    struct kt_cell *cell;         /* NULL when the launch is not being recorded. */
    struct kt_timer *timer;       /* NULL when it is not being timed. */
    struct kt_trail_entry *entry; /* NULL for a graph, whose replay has its own. */
    const struct kt_launch_request *request; /* Set only when there is no stream. */
    struct kt_work work;
    bool is_marked, has_work, unreadable, is_graph;
    bool is_first;   /* Of its shape, and so timed whatever the budget. */
    uint32_t origin; /* 0 unless it is timed, or the first of its shape. */
    double weight;
    uint64_t work_began_ns; /* When the GPU could begin, if long before the call returns; else 0. */
    int *error_number;      /* The thread's errno, which takes a call to find. */
    uint64_t began_ns, called_ns; /* For a timed launch, and for one whose cost is sampled. */

    const struct kt_batch *batch; /* NULL, and the rest unset, unless it copies or fills. */
    struct kt_event_pair *events; /* In place of a timer, or NULL. */
    struct kt_copy_place place;
};

struct kt_launch_request {
    CUfunction function;
    CUstream stream; /* Not 0: see kt_stream_or(). */
    struct kt_dims dims;
    bool overlaps_previous; /* A programmatic dependent launch. */
    bool count_only;
};

struct kt_whole_graph {
    struct kt_stream *stream;
    struct kt_shape *shape;
    struct kt_site site;
    struct kt_work work;
    bool count_only;
};

/* The request must last until kt_launch_end(). */
void kt_launch_begin(struct kt_launch *launch, const struct kt_launch_request *request);

/* For a graph that is timed whole, while recording. */
void kt_launch_begin_graph(struct kt_launch *launch, const struct kt_whole_graph *graph);

/* The batch has been classified, and lasts until the end. It may change errno. */
void kt_launch_begin_copy(struct kt_launch *launch, struct kt_stream *stream,
                          const struct kt_batch *batch);

void kt_launch_end(struct kt_launch *launch, CUresult result);
