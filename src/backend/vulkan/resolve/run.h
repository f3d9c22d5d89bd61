/* A run is one execution of a recording that has timestamps, from its submit to its readings. */
#pragma once

#include "backend/vulkan/resolve/readback.h"
#include "core/live/record.h"

struct kt_vk_timed_call {
    struct kt_ticket ticket; /* Its cell is NULL for a timing that measures no command. */
    bool warm_up;
};

struct kt_vk_run {
    struct kt_vk_recording *recording; /* A reference. */
    struct kt_vk_readback *readback;   /* Holds its results, if the recording's slots do not. */
    uint64_t lane, submitted_ns, seen_ns;
    double submit_ns; /* Each dispatch's share of the time in the submit call. */
    bool is_first;
    enum { KT_VK_AWAITED, KT_VK_ARRIVED, KT_VK_MISSING } results;
    struct kt_vk_run *next, **link; /* In the list of started runs. */
    struct kt_vk_timed_call *calls; /* For each timing. */
    uint64_t stamps[];              /* KT_VK_BLOCK_STAMPS for each range. */
};

/* Records a reading, or a loss, for each timed call of the run. Needs the lock of pending.c. */
void kt_vk_run_record(const struct kt_vk_run *run);
