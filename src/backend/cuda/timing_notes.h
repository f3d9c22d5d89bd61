/* The notes that the timing of both launches and graphs raises. */
#pragma once

#include "core/model/notes.h"

static inline void kt_note_driver_error(uint64_t readings)
{
    kt_note_count("cuda-error", readings,
                  "Readings lost to an error in the CUDA driver or a kernel");
}

static inline void kt_note_early_start(void)
{
    kt_note("cuda-early-start", "Some kernels are programmatic dependent launches, which can start "
                                "before the one ahead has ended. Both then count that time.");
}

static inline void kt_note_pool_full(void)
{
    kt_note_count("cuda-pool-full", 1,
                  "Launches not timed so as to leave room in the GPU's queues for the program");
}

static inline void kt_note_untimed_copies(uint64_t copies)
{
    kt_note_count("cuda-copy-untimed", copies,
                  "Copies not timed because that could have changed what they overlap");
}

static inline void kt_note_shared_queue(void)
{
    kt_note_count("cuda-shared-queue", 1,
                  "Launches with no reading because marking their end in time could have held up "
                  "other streams");
}
