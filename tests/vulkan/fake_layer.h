/* A layer below ktrace that supplies what lavapipe lacks, for one instance and device at a time.
 *
 *   FAKE_CLOCK=1     Timestamps come from a virtual clock: a workgroup or a triangle takes 1 us,
 *                    a timestamp 700 ns, and other work 300 us. The results are there when the
 *                    submit returns.
 *   FAKE_BITS=N      Valid timestamp bits. The virtual clock starts 50 us before it wraps.
 *   FAKE_PERIOD=N    Nanoseconds in a tick.
 *   FAKE_BACKWARDS=N The virtual clock jumps back before its Nth timestamp.
 *   FAKE_SLOW=A,B,   Commands, known to Vulkan or not, that only take virtual time.
 *   FAKE_QUEUES=1    Two families of two queues each. The second family has 32 valid bits.
 *   FAKE_TRANSFER=1  The queue family can only transfer, once the device is made.
 *   FAKE_FAIL=N      Of the calls that ktrace makes itself and that can fail, the Nth does.
 *   FAKE_REFUSE=N    The Nth submit fails.
 *   FAKE_LOSE=N      The device is lost at the Nth submit.
 *
 * It also takes 2 ms to acquire an image, presents, makes shader objects, and prints any command
 * that follows a suspended pass. */
#pragma once

#include "backend/vulkan/objects/calls.h"

#include <errno.h>
#include <stdbool.h>

/* What ktrace's own calls leave in errno. The program must never see it. */
#define FAKE_ERRNO ENOTRECOVERABLE

/* 0 when it is not set. */
unsigned long fake_setting(const char *name);

enum fake_operation {
    FAKE_WORK,
    FAKE_RESET,
    FAKE_STAMP,
    FAKE_COPY_RESULTS,
    FAKE_COPY_BUFFER,
    FAKE_EXECUTE,
    FAKE_SUSPEND,
    FAKE_RESUME,
};

struct fake_command {
    enum fake_operation operation;
    uint64_t amount; /* Nanoseconds, queries or bytes. */
    uint32_t query;
    const void *source;
    void *target;
};

/* The virtual GPU. It has one query pool, and ends the process when that is misused. */
void fake_gpu_begin(VkCommandBuffer commands);
void fake_gpu_record(VkCommandBuffer commands, struct fake_command command);
void fake_gpu_run(VkCommandBuffer commands);
unsigned long fake_gpu_stamps(void);
