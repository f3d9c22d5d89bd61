/* What ktrace keeps for each CUDA context. Events and gates belong to one, and die with it. */
#pragma once

#include "backend/cuda/calibrate.h"
#include "backend/cuda/exclusion.h"
#include "backend/cuda/gate.h"

#include <pthread.h>

struct kt_span;

/* Streams are spread over lanes by hash, so that a long kernel holds up few others' readings. */
enum { KT_LANES = 64 };

struct kt_lane {
    _Alignas(64) struct kt_turn turn;
    struct kt_span *oldest, *newest; /* Those that await their reading. Needs the lock. */
};

/* Never freed: when its context dies it waits to serve another. */
struct kt_cuda_context {
    struct kt_lane lanes[KT_LANES];

    /* Constant while the context lives. */
    _Atomic(CUcontext) handle; /* NULL once it is dead. */
    _Atomic uint32_t life;     /* Goes up at each death. */
    uint32_t device;           /* Core's index. */
    uint32_t warp_threads, multiprocessor_threads;
    struct kt_calibration timers;
    struct kt_cuda_context *next;

    _Atomic float timing_cost_ns; /* What timing a launch has lately cost, host and GPU. */
    struct kt_gates gates;

    pthread_mutex_t lock;           /* Never taken while a gate is shut. It guards the rest. */
    _Atomic uint64_t waiting_lanes; /* A bit for each lane that has a span. */
    struct kt_span *spare;
    size_t span_count;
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

/* NULL unless it has been seen. */
struct kt_cuda_context *kt_cuda_context_find(CUcontext handle);

/* The head of a list that only grows, and holds dead ones too. */
struct kt_cuda_context *kt_cuda_contexts(void);

/* False when a launch would run nothing: the stream is being captured, or is not valid. */
bool kt_target_find(struct kt_target *target, CUstream stream);

/* After a launch that was not counted, with its result. Says so if it should have been. */
void kt_target_missed(const struct kt_target *target, CUresult result);

/* With its lock held, once the driver has destroyed the context. Calls no driver. */
void kt_cuda_context_bury(struct kt_cuda_context *context);

/* For a forked child. */
void kt_cuda_contexts_forget(void);
