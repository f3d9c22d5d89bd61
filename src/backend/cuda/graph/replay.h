/* Launches a graph for the program: its own executable, or the twin when the budget draws it. */
#pragma once

#include "backend/cuda/driver.h"

struct kt_replay_request {
    CUresult (*launch)(CUgraphExec executable, CUstream stream);
    CUgraphExec executable;
    CUstream stream;       /* As the program gave it. */
    CUstream meaning_of_0; /* What stream 0 is to `launch`. */
};

/* Any thread. Returns the driver's result, and leaves errno as the driver did. */
CUresult kt_replay(const struct kt_replay_request *request);

/* Before an upload, which must follow the graph's last launch even if that was its twin's.
 * The stream is not 0. Keeps errno. */
void kt_replay_before_upload(CUgraphExec executable, CUstream stream);
