/* The part of CUPTI by which a client such as torch.profiler starts and stops recording. */
#pragma once

enum {
    CUPTI_SUCCESS = 0,
    CUPTI_ERROR_INVALID_KIND = 21,
    CUPTI_ACTIVITY_KIND_MEMCPY = 1,
    CUPTI_ACTIVITY_KIND_KERNEL = 3,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
};

#define CUPTI_FUNCTION __attribute__((weak, visibility("default")))
CUPTI_FUNCTION int cuptiActivityEnable(int kind);
CUPTI_FUNCTION int cuptiActivityDisable(int kind);
