/* Finds and makes the live profile's rows.
 * Any thread. Nothing here is freed before exit, and no getter fails: past a limit, or with no
 * memory, it returns an "other" row. Finding what exists takes no lock and allocates nothing. */
#pragma once

#include "core/live/devices.h"
#include "core/live/rows.h"

/* strdup within the limit on names. One that is cut ends in its hash, so that it still differs
 * from its neighbours. */
char *kt_copy_name(const char *name);

/* A row's name starts as its symbol. A backend's describe() gives it a better one. */
struct kt_kernel *kt_kernel_get(const struct kt_kernel_key *key);
struct kt_shape *kt_shape_get(struct kt_kernel *kernel, const struct kt_dims *dims);

/* One shape often does different work in different places, as in two layers of a network. A variant
 * is the shape after one history of launches, sampled on its own and reported with the shape.
 * NULL while the shape itself has not been drawn, and is the one to use. */
struct kt_shape *kt_shape_variant(struct kt_shape *shape, uint64_t history);

/* Keeps the last eight launches, which tell apart the layers of a network. It starts as 0. */
static inline uint64_t kt_history_after(uint64_t history, uint64_t launch)
{
    /* Two rounds, or evenly spaced addresses would get the same byte. */
    launch *= UINT64_C(0x9e3779b97f4a7c15);
    return history << 8 | ((launch ^ launch >> 32) * UINT64_C(0xd6e8feb86659fd93)) >> 56;
}

struct kt_cell *kt_cell_at_site(struct kt_shape *shape, struct kt_site site);

static inline struct kt_cell *kt_cell_get(struct kt_shape *shape, struct kt_site site)
{
    if (!site.scope && !site.stack && !site.level)
        return &shape->plain;

    /* A variant mostly stays at one site. */
    struct kt_cell *newest = shape->plain.next;
    return newest && newest->site.scope == site.scope && newest->site.stack == site.stack &&
                   newest->site.level == site.level
               ? newest
               : kt_cell_at_site(shape, site);
}

/* These ask for what counting a launch reads. The second reads what the first has asked for. */
static inline void kt_shape_prefetch(const struct kt_shape *shape)
{
    __builtin_prefetch(shape);
    __builtin_prefetch((const char *)shape + offsetof(struct kt_shape, plain.next));
}

static inline void kt_shape_prefetch_cell(const struct kt_shape *shape)
{
    const struct kt_cell *newest = shape->plain.next;
    if (newest) {
        __builtin_prefetch(newest);
        __builtin_prefetch(&newest->site.level);
    }
}

static inline struct kt_sampler *kt_shape_sampler(struct kt_shape *shape)
{
    return &shape->sampler;
}

/* Each is 0 when unknown. */
struct kt_residency {
    double occupancy;
    double waves; /* The grid's blocks, over as many as the GPU can hold at once. */
};

/* True once for each shape, to the caller that should now work out its residency. */
bool kt_shape_claim_residency(struct kt_shape *shape);
void kt_shape_set_residency(struct kt_shape *shape, struct kt_residency residency);

/* In order of first sight. */
extern _Atomic(struct kt_kernel *) kt_first_kernel;

/* Without the core lock, and while no reading is accepted and no snapshot is taken. */
void kt_kernels_reset(void);
