/* How the fake driver, the scenarios and the virtual clock talk beyond the driver API. */
#pragma once

#include <stdint.h>

/* In the driver. Names the function that the program is about to call, so that the call counts as
 * the program's when a profiler forwards it. */
void fake_cuda_announce(const char *function);

struct virtual_clock {
    uint64_t (*now_ns)(void);
    void (*pass_time)(uint64_t ns);
};

/* In libvirtual_clock.so. The driver calls it as it starts, if that library is preloaded. */
__attribute__((weak, visibility("default"))) void
virtual_clock_follow(const struct virtual_clock *clock);
