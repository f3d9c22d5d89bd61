/* A run is one execution of a recording that has timestamps, from its submit to its readings. */
#pragma once

#include "backend/vulkan/resolve/readback.h"
#include "core/live/record.h"

struct kt_vk_timed_call {
    struct kt_ticket ticket; /* Its cell is NULL for a timing that measures no command. */
    bool warm_up;
    /* For the end of a suspended pass: the timing of its start, here or in the `earlier` buffer. */
    bool starts_earlier;
    uint32_t start;
};

struct kt_vk_run {
    struct kt_vk_recording *recording; /* A reference. */
    struct kt_vk_readback *readback;   /* Holds its results, if the recording's slots do not. */
    /* The buffer that suspended a pass which this one ends: a reference, or NULL. */
    struct kt_vk_recording *earlier;
    uint32_t earlier_timing;
    uint64_t earlier_stamp;
    uint64_t lane, submitted_ns, seen_ns;
    uint32_t epoch, serial; /* kt_epoch at the submit, and what kt_record_submission() gave. */
    double submit_ns;       /* Each command's share of the time in the submit call. */
    /* What its commands with no timestamps should take: all, and those after the last with any. */
    uint64_t untimed_ns, untimed_tail_ns;
    bool has_unknown_times; /* Of some, that is not known. */
    bool is_first;
    enum { KT_VK_AWAITED, KT_VK_ARRIVED, KT_VK_MISSING } results;
    struct kt_vk_run *next, **link; /* In the list of started runs. */
    struct kt_vk_timed_call *calls; /* For each timing. */
    uint64_t stamps[];              /* KT_VK_BLOCK_STAMPS for each range. */
};

/* A pass that ends in this run began at that timing, in this buffer or an earlier one of the same
 * submit. False, with a note, if it cannot be read. Call it before the run is started. */
bool kt_vk_run_start_in(struct kt_vk_run *run, struct kt_vk_recording *recording, uint32_t timing);

/* Copies the results out of the slots. False unless all are there. */
bool kt_vk_run_read(struct kt_vk_run *run);

/* Records a reading, or a loss, for each timed call of the run. Needs the lock of pending.c. */
void kt_vk_run_record(const struct kt_vk_run *run);
