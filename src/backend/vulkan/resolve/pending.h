/* A run is one execution of a recording that has timestamps, from its submit until they are read.
 * It is over when its results show up in host memory, so ktrace need not know how, or whether, the
 * program waits. Any thread. Nothing here calls the driver. */
#pragma once

#include "backend/vulkan/objects/recording.h"
#include "core/live/record.h"

struct kt_vk_call {
    struct kt_ticket ticket; /* Its cell is NULL for a timing that measures no step. */
    bool warm_up;
};

struct kt_vk_run {
    struct kt_vk_recording *recording; /* A reference. */
    struct kt_vk_relay *relay;         /* Holds its results, if the recording's slots do not. */
    uint64_t lane, submitted_ns, seen_ns;
    double submit_ns; /* Each dispatch's share of the time in the submit call. */
    bool is_first;
    enum { KT_VK_AWAITED, KT_VK_ARRIVED, KT_VK_MISSING } results;
    struct kt_vk_run *next, **link; /* In the list of started runs. */
    struct kt_vk_call *calls;       /* For each timing. */
    uint64_t stamps[];              /* KT_VK_BLOCK_STAMPS for each span. */
};

/* Registers with the session. Call it before the first run; again does nothing. */
void kt_vk_runs_init(void);

/* Before the submit. NULL with no memory. The caller goes on to start or cancel it. */
struct kt_vk_run *kt_vk_run_prepare(struct kt_vk_recording *recording, VkQueue queue);

/* Both take the run over. To start it, fill in its calls first. */
void kt_vk_run_start(struct kt_vk_run *run);
void kt_vk_run_cancel(struct kt_vk_run *run);

/* Reads the runs that have finished, unless another thread is at it. Cheap when none has. */
void kt_vk_runs_poll(void);

/* The same, but it stops at the first run that has not finished. */
void kt_vk_runs_poll_oldest(void);

/* The GPU is done with the recording, or the device: results that have not come never will. */
void kt_vk_runs_settle(struct kt_vk_recording *recording);
void kt_vk_runs_settle_device(const struct kt_vk_device *device);
