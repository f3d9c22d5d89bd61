/* A stream's latest launches, and how far it is known to have got. Those in between may be in
 * flight. Any thread. Trails are never freed, so a pointer to one stays good. */
#pragma once

#include "backend/cuda/driver.h"
#include "backend/cuda/streams/exclusion.h"
#include "core/live/rows.h"

#include <pthread.h>

/* A stream holds 1,021 unfinished launches, or four times that under CUDA_SCALE_LAUNCH_QUEUES. */
enum { KT_TRAIL_ENTRIES = 4096 };

#define KT_STILL_CALLING UINT64_MAX

enum kt_trail_flag {
    KT_TRAIL_START_MARKED = 1 << 0,
    KT_TRAIL_END_MARKED = 1 << 1,
    KT_TRAIL_TWIN = 1 << 2, /* The graph's twin was launched in its place. */
};

struct kt_trail_entry {
    _Atomic(struct kt_shape *) shape; /* NULL for a launch that is not recorded. */
    _Atomic(CUgraphExec) graph;       /* NULL unless it is a graph's. */
    _Atomic uint64_t queued_ns;       /* When its call returned; 0 if it cannot be running. */
    _Atomic uint32_t origin;
    _Atomic uint8_t flags;
};

struct kt_trail {
    _Atomic uint64_t length;      /* How many entries there have been. */
    _Atomic uint64_t finished_ns; /* Whatever had been queued by then has finished. */
    _Atomic uint64_t progress_ns; /* When it was last seen to finish something. */
    bool is_marked;               /* KTRACE_MARK is on. */
    struct kt_trail *next;

    _Atomic(CUcontext) owner; /* Its stream's context, which may be a green one. */
    uint64_t left_ns;         /* When its stream was destroyed; 0 while that lives. */
    /* Its stream was destroyed while busy, and the legacy stream waits for its work. */
    atomic_bool blocks_legacy;

    /* events.c's: once `into` has finished up to `at_ns`, this one has up to `covers_ns`. */
    struct {
        struct kt_trail *into;
        uint64_t at_ns, covers_ns;
    } join;

    /* marks.c's. */
    pthread_mutex_t mark_lock;
    _Atomic(_Atomic uint64_t *) mark;

    _Alignas(16) struct kt_trail_entry entries[KT_TRAIL_ENTRIES];
};

/* The next two need the lock that makes streams. A trail outlives its stream for as long as its
 * launches may. NULL with no memory. */
struct kt_trail *kt_trail_take(_Atomic(struct kt_trail *) *list, CUcontext owner);
void kt_trail_leave(struct kt_trail *trail);

static inline struct kt_trail_entry *kt_trail_at(struct kt_trail *trail, uint64_t number)
{
    return &trail->entries[number % KT_TRAIL_ENTRIES];
}

static inline uint64_t kt_trail_oldest(uint64_t length)
{
    return length > KT_TRAIL_ENTRIES ? length - KT_TRAIL_ENTRIES : 0;
}

/* A locked add waits for all earlier stores, so a program's only launching thread does without. */
static inline uint64_t kt_trail_grow(struct kt_trail *trail)
{
    if (!kt_only_this_thread_has_launched())
        return atomic_fetch_add_explicit(&trail->length, 1, memory_order_relaxed);
    uint64_t number = atomic_load_explicit(&trail->length, memory_order_relaxed);
    atomic_store_explicit(&trail->length, number + 1, memory_order_relaxed);
    return number;
}

/* Before the driver's call, so that no thread can meet the launch's fault first. Returns the
 * entry's number. */
static inline uint64_t kt_trail_add(struct kt_trail *trail, struct kt_shape *shape,
                                    CUgraphExec graph)
{
    uint64_t number = kt_trail_grow(trail);
    struct kt_trail_entry *entry = kt_trail_at(trail, number);

    __builtin_prefetch(kt_trail_at(trail, number + 2), 1);
    atomic_store_explicit(&entry->shape, shape, memory_order_relaxed);
    atomic_store_explicit(&entry->graph, graph, memory_order_relaxed);
    atomic_store_explicit(&entry->origin, shape ? shape->last_origin : 0, memory_order_relaxed);
    atomic_store_explicit(&entry->flags, 0, memory_order_relaxed);
    atomic_store_explicit(&entry->queued_ns, KT_STILL_CALLING, memory_order_release);
    return number;
}

static inline void kt_trail_set_queued(struct kt_trail_entry *entry, uint64_t queued_ns)
{
    atomic_store_explicit(&entry->queued_ns, queued_ns, memory_order_relaxed);
}

/* Whatever had been queued by `queued_ns` has finished, and did so at `ended_ns`, or 0 if that is
 * unknown. Accepts NULL. */
void kt_trail_finish(struct kt_trail *trail, uint64_t queued_ns, uint64_t ended_ns);

/* These two are async-signal-safe. The first is 0 if there is none. */
uint64_t kt_trail_last_queued_ns(struct kt_trail *trail);
bool kt_trail_may_be_busy(struct kt_trail *trail);
