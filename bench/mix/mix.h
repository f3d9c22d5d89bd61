/* The program of `scripts/bench diff`, over any driver. Any failure prints its cause and exits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A compute kernel's work is the length of each thread's chain of multiplications. A memory
 * kernel's is the number of words that it updates, going round a buffer larger than any cache. */
#define MIX_KERNELS(COMPUTE, MEMORY) \
    COMPUTE(compute_5us)             \
    MEMORY(memory_20us)              \
    COMPUTE(compute_50us)            \
    MEMORY(memory_150us)             \
    MEMORY(memory_500us)             \
    COMPUTE(compute_1000us)

enum { MIX_KERNEL_COUNT = 6, MIX_WORDS = 1 << 25, MIX_BLOCK = 256 };

extern const struct mix_kernel {
    const char *name;
    bool is_compute;
    uint32_t blocks;
} mix_kernels[MIX_KERNEL_COUNT];

void mix_open(void);
/* A round launches each kernel `calls` times in a row, and waits for the last. */
void mix_round(const uint32_t *work, const uint32_t *calls);
