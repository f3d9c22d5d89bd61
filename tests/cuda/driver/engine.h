/* The device, and the virtual clock. Work is a graph of operations. Each takes effect as soon as
 * those before it have, and gets a virtual end; the host sees it as complete once the clock, which
 * calls and waits move on, has passed that end. */
#pragma once

#include "api/job.h"
#include "driver/fake.h"

/* The timing model, in nanoseconds. README.md says what readings follow from it. */
enum {
    HOST_LAUNCH_NS = 3700,
    HOST_PROGRAMMATIC_LAUNCH_NS = 3300,
    HOST_COPY_NS = 1600,
    HOST_RECORD_NS = 852,
    HOST_QUERY_NS = 152,
    HOST_LOAD_NS = 200000,
    HOST_NODE_NS = 1200,
    HOST_INSTANTIATE_NODE_NS = 4400,
    EVENT_NS = 1252,
    COPY_NS = 1500,
    DEVICE_BYTES_PER_NS = 1500,
    BUS_BYTES_PER_NS = 50,
    PAGEABLE_BYTES_PER_NS = 10,
    /* A job's length includes this much after its last instruction. */
    EMPTY_KERNEL_NS = 800,
    /* From the end of the work before a kernel to its first instruction. */
    START_PLAIN_NS = 2000,
    START_PROGRAMMATIC_NS = EMPTY_KERNEL_NS,
    START_IN_GRAPH_NS = EMPTY_KERNEL_NS,
    /* From a stamp's start to its reading of the clock, unless it was already waiting. */
    STAMP_PROLOGUE_NS = 80,
    /* In a graph, in place of START_IN_GRAPH_NS. */
    START_OF_DOUBLE_STAMP_NS = 640,
    START_AFTER_DOUBLE_STAMP_NS = 800,
    START_OF_WORD_FILL_NS = 2400,
    /* For each job, while a graph that was uploaded has yet to be launched. */
    UNUSED_UPLOAD_NS = 180,
};

enum step {
    STEP_NOTHING,
    STEP_JOB,
    STEP_STAMP, /* The profiler's kernels. */
    STEP_DOUBLE_STAMP,
    STEP_GATE,
    STEP_EVENT,
    STEP_WAIT_VALUE,
    STEP_SET,
    STEP_COPY,
    STEP_HOST,
};

/* What moves the bytes of a copy or a fill. */
enum path { PATH_INLINE, PATH_KERNEL, PATH_COPY_ENGINE };

struct transfer {
    CUdeviceptr to, from;
    uint32_t value, element_bytes; /* Of a fill. */
    size_t bytes, rows, to_pitch, from_pitch;
    uint64_t length_ns;
    enum path path;
    bool to_host, from_host, to_pageable, from_pageable;
    void *staging; /* Freed once it has run. */
};

struct work {
    enum step step;
    uint64_t latency_ns;
    bool
        triggers_early; /* Of a job: it lets the next kernel start, signals, and only then waits. */
    union {
        struct job job;
        struct {
            CUdeviceptr stamp;
            CUdeviceptr earlier_end; /* Of a gate that is also the stamp of the kernel before it. */
        };
        struct {
            CUdeviceptr word;
            uint32_t value;
            bool exact;
        } wait;
        struct transfer memory;
        CUDA_HOST_NODE_PARAMS host;
    };
};

/* Counted by reference. A NULL operation is one that completed long ago. */
struct operation;

/* The caller owns one reference. Name what it follows, then submit it. */
struct operation *operation_new(CUcontext context, const struct work *work);
void operation_follow(struct operation *operation, struct operation *earlier);
void operation_submit(struct operation *operation);
/* Makes the slot own a reference to the operation in place of the one that it had. */
void operation_keep(struct operation **slot, struct operation *operation);
void operation_release(struct operation *operation);
uint64_t operation_start_ns(const struct operation *operation);

/* Whether the host can see that it is complete. */
bool operation_is_over(const struct operation *operation);
/* The same, at the cost of a query. */
bool operation_poll(const struct operation *operation);
/* Lets other threads into the driver meanwhile. */
void operation_wait(struct operation *operation);
void context_wait(CUcontext context);
/* Keeps every other thread out of the driver meanwhile, as cuMemFree does. */
void context_wait_locked(CUcontext context);

/* Runs whatever a word in memory has set free. */
void engine_advance(void);
void engine_spend(uint64_t host_ns);
/* Moves the clock alone, for a driver that has ended. */
void engine_skip(uint64_t ns);
/* Needs no lock. */
uint64_t engine_now_ns(void);

/* A kernel in two parts. The head runs once the kernel before it has triggered, and triggers in
 * turn. The body runs once that kernel has ended. */
struct halves {
    struct work head, body;
};
/* False when one operation does as well. */
bool kernel_split(struct halves *halves, const struct work *kernel, bool after_trigger);
/* `ready` ends when the body may start, and the head may start at the end of `early`, if that is
 * not NULL. Returns the kernel's end and sets its trigger, which are the caller's to release. */
struct operation *halves_submit(const struct halves *halves, struct operation *ready,
                                struct operation *early, struct operation **trigger);

uint64_t job_length_ns(const struct job *job);
void job_count(const struct job *job, struct tally *tally, uint32_t operand);
