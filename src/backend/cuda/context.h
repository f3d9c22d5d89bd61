/* What ktrace keeps for each CUDA context. Events and gates belong to one, and die with it. */
#pragma once

#include "backend/cuda/calibrate.h"
#include "backend/cuda/exclusion.h"
#include "backend/cuda/gate.h"

#include <pthread.h>

struct kt_event_pair;

/* Streams are spread over lanes by hash, so that a long kernel holds up few others' readings. */
enum { KT_LANES = 64 };

struct kt_lane {
    _Alignas(64) struct kt_exclusion exclusion;
    struct kt_event_pair *oldest, *newest; /* Not yet read. Needs the context's lock. */
};

/* Never freed: when its context is destroyed, it is reused for another. */
struct kt_cuda_context {
    struct kt_lane lanes[KT_LANES];

    /* Constant while the context lives. */
    _Atomic(CUcontext) handle; /* NULL once it is destroyed. */
    _Atomic uint32_t life;     /* Goes up each time its context is destroyed. */
    uint32_t device;           /* Core's index. */
    uint32_t warp_threads, multiprocessor_threads;
    struct kt_calibration timers;
    struct kt_cuda_context *next;

    _Atomic float timing_cost_ns; /* What timing a launch has lately cost, host and GPU. */
    struct kt_gates gates;

    pthread_mutex_t lock;           /* Never taken while a gate is shut. It guards the rest. */
    _Atomic uint64_t waiting_lanes; /* A bit for each lane that has a pair. */
    struct kt_event_pair *spare;
    size_t pair_count;
    CUevent anchor; /* An event that has fired, to put others on the host's clock. */
    double anchor_ns;
};

/* Where a launch is going. */
struct kt_target {
    struct kt_cuda_context *context;
    struct kt_lane *lane;
    CUstream stream; /* Never 0, whose meaning depends on the entry point. */
    uint64_t key;
    bool unreadable; /* The driver refused to describe the stream. */
};

/* Any thread. Takes no lock, except at a context's first sight, when it also measures the timers.
 * NULL when the context cannot be served. */
struct kt_cuda_context *kt_cuda_context_get(CUcontext handle);

/* NULL unless kt_cuda_context_get() has set the context up. */
struct kt_cuda_context *kt_cuda_context_find(CUcontext handle);

/* The head of a list that only grows, and holds destroyed contexts too. */
extern _Atomic(struct kt_cuda_context *) kt_cuda_contexts;

/* False when a launch would run nothing: the stream is being captured, or is not valid. */
bool kt_target_find(struct kt_target *target, CUstream stream);

/* After a launch that was not counted: raises a note if it ran on an unreadable stream. */
void kt_target_missed(const struct kt_target *target, CUresult result);

/* With the context's lock held: when an event that has fired did so, on the host's clock. */
uint64_t kt_event_host_ns(struct kt_cuda_context *context, CUevent event);

/* With its lock held, once the driver has destroyed the context: look-ups no longer find it.
 * The record is reused for another context once the caller has set its handle to NULL. */
void kt_cuda_context_unlist(struct kt_cuda_context *context);

/* For a forked child. */
void kt_cuda_contexts_forget(void);
