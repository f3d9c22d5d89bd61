/* What ktrace keeps for one executable graph: graph.c keeps it up to date, and replay.c uses it. */
#pragma once

#include "backend/cuda/graph/twin.h"

/* How many of a graph's kernels, copies or fills have one shape. */
struct kt_graph_count {
    struct kt_shape *shape;
    uint64_t calls, bytes;
};

struct kt_executable;

/* Only twin_cache.c changes it, but for the time of use. */
struct kt_cache_entry {
    struct kt_executable *next;
    size_t clone_bytes, twin_bytes;
    _Atomic uint64_t used_ns;
    uint32_t misses; /* Drawn replays that found no twin. */
    bool was_timed;
};

struct kt_executable {
    pthread_mutex_t lock; /* Guards the rest, and is held across a launch. */
    unsigned long long flags;
    struct kt_cuda_context *context; /* Its first kernel's; NULL when it has none. */
    uint32_t context_life;

    bool unpaired;               /* After an update, setters' handles no longer match its nodes. */
    bool never_twinned;          /* It stays timed whole, whatever the update. */
    struct kt_topology topology; /* What it runs now, under the handles that setters use. */
    const char *whole_note_code, *whole_note; /* Why it is timed whole; NULL when it is not. */

    CUgraph clone; /* Kept in step with the executable, to build twins from. May be NULL. */
    struct kt_topology clone_topology; /* Read at the first change to a node. */
    struct kt_twin *twin;              /* May be NULL. */
    struct kt_cache_entry cached;
    double clone_cost_ns, build_cost_ns, twin_host_cost_ns, twin_launch_ns;
    uint64_t launches_since_update;
    bool twin_is_outdated; /* It must not be launched until it has been updated. */
    bool twin_is_uploaded;

    /* Derived from the topology at the first launch after a change. */
    bool summarized;
    bool
        may_block; /* Its launch waits for a copy that needs the host, so no gate may come first. */
    uint32_t count_length, kernel_count;
    struct kt_graph_count *counts;
    struct kt_shape *whole; /* Its own row. Executables of the same kernels share it. */

    /* To order launches of the twin and of the original, which the driver does not. */
    CUevent last_launch;
    uint64_t last_stream; /* From kt_stream_identity(). */
    bool last_launch_recorded, last_was_twin, changes_stream;
};

static inline bool kt_executable_can_be_timed(const struct kt_executable *executable)
{
    return executable->context->life == executable->context_life &&
           executable->context->timers.ready;
}
