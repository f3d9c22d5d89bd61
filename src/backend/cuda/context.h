/* What ktrace keeps for each CUDA context. A green context shares its primary context's record. */
#pragma once

#include "backend/cuda/streams/orphans.h"
#include "backend/cuda/timer/timer.h"

struct kt_stream;

/* Never freed: when its context is destroyed, it is reused for another. */
struct kt_cuda_context {
    /* Constant while the context lives. */
    _Atomic(CUcontext) handle; /* NULL once it is destroyed. */
    _Atomic uint32_t life;     /* Goes up each time its context is destroyed. */
    CUdevice ordinal;
    uint32_t device; /* Core's index. */
    uint32_t multiprocessors, warp_threads, multiprocessor_threads;
    struct kt_cuda_context *next;

    /* Above 0 while a command cannot simply go ahead: see ordering.h. */
    _Atomic uint32_t obstacles;
    pthread_mutex_t idle_lock; /* Held while ktrace keeps the context idle. */
    atomic_bool kept_idle;

    _Atomic(struct kt_stream *) streams; /* The head of a list that only grows. */
    _Atomic uint32_t streams_seen;

    _Atomic(struct kt_trail *) trails; /* The head of a list that only grows. */
    _Atomic uint32_t marks_taken;
    _Atomic uint64_t waiting_since_ns; /* Of the latest wait of the program's, until it returns. */
    atomic_bool has_failed, is_stalled;

    atomic_bool timers_tried;
    _Atomic uint64_t unbooked_ns; /* What setting up cost, until a launch starts the budget. */
    /* Held across the context's destruction, so that no other thread asks the driver about it. */
    pthread_mutex_t lifetime_lock;
    CUevent fault_probe; /* Never recorded: asking about it gives the error of a failed kernel. */
    struct kt_orphans orphans;
    struct kt_timers timers;
};

/* Any thread. Takes no lock after a context's first sight. NULL when it cannot be served. */
struct kt_cuda_context *kt_cuda_context_get(CUcontext handle);

/* NULL unless kt_cuda_context_get() has seen the context. */
struct kt_cuda_context *kt_cuda_context_find(CUcontext handle);

/* The head of a list that only grows, and holds destroyed contexts too. */
extern _Atomic(struct kt_cuda_context *) kt_cuda_contexts;

/* While the context is idle, since this waits for the device. Only the first call does anything. */
void kt_cuda_context_set_up_timers(struct kt_cuda_context *context);

/* Once the budget has started: charges it with the set-up, if that is still to do. */
void kt_cuda_context_book_set_up(struct kt_cuda_context *context);

/* From now on the green context's handle finds this record, or none if that is NULL. */
void kt_cuda_context_alias(CUcontext green, struct kt_cuda_context *primary);

/* Once the driver has destroyed the context: its record is free for another. */
void kt_cuda_context_retire(struct kt_cuda_context *context);

/* For a forked child. */
void kt_cuda_contexts_forget(void);
