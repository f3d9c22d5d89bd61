/* The CUDA backend as the session sees it, and the moments at which it reads its events. */
#pragma once

#include "base/base.h"

/* Any thread, any number of times. */
void kt_cuda_source_start(void);

/* After a call in which the program waited for the GPU. Keeps errno. */
void kt_cuda_waited(uint64_t since_ns);

struct kt_cuda_context;

/* Reads what finishes by the deadline. */
void kt_cuda_drain(struct kt_cuda_context *context, uint64_t deadline_ns);
