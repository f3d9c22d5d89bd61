/* The live profile's rows: kernels, each kernel's shapes, each shape's cells. A backend holds
 * pointers to them, and leaves their fields to core, which changes them with its lock held.
 * The lists only grow, and a row joins one when it is whole, so they can be walked with no lock. */
#pragma once

#include "core/live/activity/tally.h"
#include "core/live/counter.h"
#include "core/model/profile.h"
#include "core/sampling/budget.h"
#include "core/sampling/crowding.h"
#include "core/sampling/estimate.h"

/* Strings are copied at first sight. A kernel is identified by its API, device, id and build. */
struct kt_kernel_key {
    enum kt_api api;
    enum kt_kind kind;
    uint32_t device;
    const char *symbol;
    const char *id;      /* NULL when the symbol is enough. */
    const char *backend; /* May be NULL. */
    struct kt_resources resources;
    uint32_t build;        /* As in struct kt_kernel_row. */
    struct kt_route route; /* It is no part of the identity, so the id should tell it. */
};

/* A shape at one site: where calls are counted. */
struct kt_cell {
    struct kt_counter calls;
    struct kt_shape *shape;
    _Atomic(struct kt_cell *) next;
    struct kt_site site;
    struct kt_estimate time;
    struct kt_work work;
};

/* A kernel at one grid and block size. Each is sampled on its own. */
struct kt_shape {
    /* What a counted launch reads comes first, to share a cache line. */
    struct kt_sampler sampler;
    bool on_gpu;
    uint8_t api;
    atomic_bool residency_claimed;
    atomic_bool was_located;      /* Some launch of it has been asked for its origin. */
    _Atomic uint32_t last_origin; /* Of its latest timed launch, or else its first; 0 is none. */
    struct kt_cell plain;         /* The cell with no site. It heads the list of the others. */
    struct kt_kernel *kernel;
    /* The journal's reader keeps these, and not under the core lock. */
    struct kt_tally calls_in_steps;
    bool marks_steps;
    struct kt_shape *next;
    /* A variant has its own cells and estimates, but its readings go in its family's `stats`.
     * A shape that is no variant is its own family, and heads the list of its variants. */
    struct kt_shape *family;
    _Atomic(struct kt_shape *) next_variant;
    _Atomic uint32_t variant_count;
    struct kt_dims dims;
    _Atomic double occupancy;
    struct kt_crowding crowding;
    struct kt_stats stats; /* Of the readings alone: a snapshot adds the calls and the total. */
    struct kt_stats *first_calls; /* Readings that may hold a compile, and are not in `stats`. */
    struct kt_estimate time, launch;
    _Atomic(struct kt_cell *) other_cell;
    uint64_t measured_calls; /* Its calls in the steps of the snapshot being taken. */
    struct kt_share *shares; /* Its readings by origin. */
};

struct kt_kernel {
    struct kt_kernel_key key;
    uint64_t fingerprint; /* A hash of its id: constant, and the same in every run. */
    _Atomic(struct kt_kernel *) next;
    _Atomic(struct kt_shape *) shapes;
    uint32_t shape_count;
    /* Set once no new shape fits. One each for calls timed alone and calls timed in a group. */
    _Atomic(struct kt_shape *) other_shapes[2];
    struct kt_counter amount;            /* Bytes or draws. */
    bool is_known_to_steps, marks_steps; /* The journal's reader keeps these. */
    bool has_reading;
    uint64_t first_ns, last_ns;
    uint32_t row; /* Its index in the snapshot being taken. */
};

/* A call's GPU time, going by recent readings; 0 before any. */
static inline uint64_t kt_shape_expected_ns(const struct kt_shape *shape)
{
    return (uint64_t)(int64_t)kt_sampler_expected_ns(&shape->sampler);
}
