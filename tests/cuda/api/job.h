/* What a test kernel does. programs/ptx.c says it in PTX, and the fake driver in C. */
#pragma once

#include "api/types.h"

struct tally {
    uint64_t runs;
    uint64_t sum;   /* Of the values. */
    uint64_t chain; /* chain * CHAIN_FACTOR + value at each run, so it shows their order. */
};

enum { CHAIN_FACTOR = 31 };

/* A kernel's only parameter. One thread takes these steps in order; an address may be 0. */
struct job {
    CUdeviceptr signal; /* Sets this 32-bit word to 1. */
    CUdeviceptr await;  /* Waits until this 32-bit word is at least 1. */
    uint64_t spin_ns;
    uint64_t traps;
    CUdeviceptr operand; /* Adds this 32-bit word to the value. */
    uint64_t value;
    CUdeviceptr tally;
    /* With a limit, the wait gives up after it and sets the 32-bit word `gave_up` to 1. The fake
     * driver reaches the limit as soon as the host waits and nothing else can run. */
    uint64_t limit_ns;
    CUdeviceptr gave_up;
};
