#pragma once

#include "backend/cuda/graph/executable.h"

/* With the executable's lock held. Brings its counts and its own row up to date, so that a replay
 * costs one addition for each shape, not for each node. False when there is no memory. */
bool kt_executable_summarize(struct kt_executable *executable,
                             const struct kt_cuda_context *launched_in);
