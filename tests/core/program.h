/* A program and its GPU, on the tests' clock. The GPU runs each lane's launches in turn. */
#pragma once

#include "support.h"

#define US 1000.0
#define MS 1e6

/* Every launch is timed unless this is above 1. */
extern unsigned timed_one_in;
/* If it is above 0, the budget draws instead, and a timer takes the host this long. */
extern double timer_host_ns;
#define TIMER_GPU_NS (3 * US)
/* Launches are command buffers, which were recorded earlier. */
extern bool is_prepared;
/* How long after its kernel is queued a launch is recorded. */
extern double recorded_after_ns;
/* What the GPU really did, on all lanes together. */
extern double true_busy_ns;

void host_works(double ns);
/* The launch call takes 4 us. */
void run_in(unsigned lane, const char *kernel, double ns);
void run(const char *kernel, double ns);
void synchronize(void);

double idle_share(const struct kt_profile *profile, enum kt_idle_cause cause);
void assert_adds_up(const struct kt_profile *profile);
