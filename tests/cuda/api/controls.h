/* What the fake driver offers beyond the driver API, in the symbol fake_cuda_controls. */
#pragma once

#include <stdint.h>

struct fake_cuda_controls {
    /* Names the function that the program is about to call, so that the call counts as the
     * program's when a profiler forwards it. */
    void (*announce)(const char *function);
    /* The virtual clock. */
    uint64_t (*now_ns)(void);
    void (*pass_time)(uint64_t ns);
};
