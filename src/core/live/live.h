/* The inside of the live profile, for core's own files. */
#pragma once

#include "core/live/kernels.h"
#include "core/live/tally.h"
#include "core/sampling/budget.h"
#include "core/sampling/estimate.h"

/* One lock guards readings and the making of rows. Counting never takes it. */
void kt_core_lock(void);
bool kt_core_try_lock(void);
void kt_core_unlock(void);

/* Goes up at each reset. */
extern _Atomic uint32_t kt_epoch;
/* A bit for each enum kt_api. */
extern atomic_uint kt_apis_with_calls;

struct kt_cell {
    struct kt_counter calls;
    struct kt_shape *shape;
    struct kt_cell *next;
    struct kt_site site;
    struct kt_estimate time;
    struct kt_work work;
};

struct kt_shape {
    /* What a counted launch reads comes first, to share a cache line. */
    struct kt_sampler sampler;
    bool on_gpu;
    uint8_t api;
    atomic_bool occupancy_claimed;
    struct kt_cell plain; /* The cell with no site. It heads the list of the others. */
    struct kt_kernel *kernel;
    struct kt_shape *next;
    /* A variant has its own cells and estimates, but its readings go in its family's `stats`.
     * A shape that is no variant is its own family, and heads the list of its variants. */
    struct kt_shape *family, *next_variant;
    _Atomic uint32_t variant_count;
    struct kt_dims dims;
    double occupancy;
    struct kt_stats stats; /* Of the readings alone: a snapshot adds the calls and the total. */
    struct kt_estimate time, launch;
    _Atomic(struct kt_cell *) other_cell;
};

struct kt_kernel {
    struct kt_kernel_key key;
    uint64_t fingerprint;
    struct kt_kernel *next;
    struct kt_shape *shapes;
    uint32_t shape_count;
    /* Set once no new shape fits. One each for calls timed alone and calls timed in a group. */
    _Atomic(struct kt_shape *) other_shapes[2];
    bool has_reading;
    uint64_t first_ns, last_ns;
    uint32_t row; /* Its index in the snapshot being taken. */
};

/* The rest needs the core lock. */

/* The first kernel of a list, in order of first sight, that only grows. */
struct kt_kernel *kt_kernels_first(void);
const struct kt_device *kt_device_at(uint32_t index);
void kt_kernels_reset(void);
bool kt_rows_snapshot(struct kt_profile *profile);
void kt_session_open(void);

/* These are called without it. */

void kt_session_first_call(enum kt_api api);

/* Drops the rows that the user's patterns leave out, and the devices that have no row. */
bool kt_filter_rows(struct kt_profile *profile);
