/* The part of CUPTI by which a client such as torch.profiler starts and stops recording. */
#pragma once

enum {
    CUPTI_SUCCESS = 0,
    CUPTI_ERROR_INVALID_KIND = 21,
    CUPTI_ACTIVITY_KIND_MEMCPY = 1,
    CUPTI_ACTIVITY_KIND_KERNEL = 3,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL = 10,
};

__attribute__((visibility("default"))) int cuptiActivityEnable(int kind);
__attribute__((visibility("default"))) int cuptiActivityDisable(int kind);
