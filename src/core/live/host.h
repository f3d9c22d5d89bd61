/* How a backend reports what the program's threads do around their launches. Any thread. None of
 * it takes a lock, or allocates after its thread's first call. */
#pragma once

#include "core/live/rows.h"

/* A stream or a queue. */
struct kt_queue {
    uint64_t lane; /* In a wait, 0 is all of the device's. */
    uint32_t device;
};

struct kt_submission {
    struct kt_queue queue;
    uint32_t launches;      /* What the host paid for: 1 for a graph, whatever it holds. */
    struct kt_shape *graph; /* A graph's own shape, unless kt_record_calls() has just counted it. */
    uint64_t at_ns;         /* When the GPU could begin, if that was before now; else 0. */
    bool timed;             /* kt_record_finished() is likely to follow. */
    bool watched;           /* The program's own timers are running. */
    bool prepared;          /* The host paid for it earlier, when it recorded the commands. */
};

/* The calls that this thread has counted since its last submission went to the GPU. Returns
 * its serial. */
uint32_t kt_record_submission(const struct kt_submission *submission);

/* A reading has shown when all of that submission had ended. */
void kt_record_finished(uint32_t serial, uint64_t ended_ns);

/* The thread is about to wait for the GPU. What ktrace does now delays nothing. */
void kt_host_will_wait(void);

/* The thread has waited for the GPU until now. `drained`: the queue is known to be empty. */
void kt_record_wait(struct kt_queue queue, uint64_t since_ns, bool drained);

/* The thread has been in this function of the driver's until now. The name must outlive ktrace. */
void kt_record_driver_call(const char *call, uint64_t since_ns);

/* The thread is about to open or close a range, which may tell where a long pause was spent. */
void kt_record_range_edge(void);

/* What counting one launch took, which grows as the program evicts ktrace's data. */
void kt_record_counting_cost(double ns);

/* A busy GPU hid the counting of so many launches, so reports leave it out of what ktrace added. */
void kt_host_refund_counting(uint64_t launches);

/* Finds the origins of the above. A key is the same each time that a loop passes the same point. */
struct kt_locator {
    uint32_t (*call)(uint64_t key);
    /* The thread has done nothing with the GPU since then, and `active_ns` goes on telling that. */
    uint32_t (*pause)(uint64_t key, const _Atomic uint64_t *active_ns);
    /* The thread's scope is about to change. */
    void (*range_edge)(uint64_t key, uint64_t active_ns);
};

/* Before the first call. */
void kt_host_locate_with(const struct kt_locator *locator);

/* For the rest of core, with its lock held. */
void kt_host_start(uint64_t now_ns);
void kt_host_saw_work(uint64_t until_ns);
void kt_host_snapshot(struct kt_profile *profile);
