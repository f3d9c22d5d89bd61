/* What the programs that run on the fake CUDA driver share. Any failure exits. */
#pragma once

#include "api/api.h"
#include "api/job.h"

#define CHECK(call) check(call, #call)
void check(int result, const char *call);

extern CUcontext context;
extern CUfunction *kernels;
extern __typeof__(cuLaunchKernel) *launch;

/* Sets those three, and makes the context current. */
void open_fake_gpu(long kernel_count);

uint64_t now_ns(void);

/* Launches a kernel of about 10 us. Returns the nanoseconds that the call took, less those in which
 * this thread was ready to run and had no core. The first call on a thread opens a file. */
uint64_t timed_launch(CUfunction kernel, unsigned blocks, CUstream stream);
/* Closes that file. */
void end_timed_launches(void);

void keep_most(_Atomic uint64_t *most, uint64_t value);
