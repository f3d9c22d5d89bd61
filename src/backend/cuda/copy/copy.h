/* One call that copies or fills: a launch, and also a wait if it blocks the host. Any thread.
 * Together these keep errno. */
#pragma once

#include "backend/cuda/launch.h"
#include "backend/cuda/waits.h"

/* On the hook's stack. The hook fills in the batch. */
struct kt_copy_call {
    struct kt_batch batch;
    struct kt_launch launch;
    struct kt_launch_request request; /* Only its stream, for a capture. */
    struct kt_wait wait;
    int saved_errno;
};

/* False when nothing will run, as under capture: kt_copy_call_begin() is then left out. */
bool kt_copy_call_prepare(struct kt_copy_call *call, CUstream stream);

/* Around the driver's call. */
void kt_copy_call_begin(struct kt_copy_call *call, bool is_synchronous);
void kt_copy_call_end(struct kt_copy_call *call, CUresult result);
