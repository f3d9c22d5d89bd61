/* Launches a graph for the program: its own executable, or the twin when the budget draws it. */
#pragma once

#include "backend/cuda/driver.h"

struct kt_replay_request {
    CUresult (*launch)(CUgraphExec executable, CUstream stream);
    CUgraphExec executable;
    CUstream stream;       /* As the program gave it. */
    CUstream meaning_of_0; /* To `launch`. */
};

/* Any thread. Returns the driver's result, and leaves errno as the driver did. */
CUresult kt_replay(const struct kt_replay_request *request);

/* Call it before a stream is destroyed: the next to get its handle is not ordered after it. */
void kt_replay_stream_ending(void);
