/* Programs that a timer can disturb. Each prints lines of "key value", and every wait on the GPU
 * has a time limit. */
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cuda_runtime.h>
#include <string>

/* queues.cu */
void overlap(int stream_count, int steps, bool with_events);
void copying(bool is_upload, int steps);
void handshake();
void meet(int count, bool as_graph);
void held(const std::string &how, int count);
void awaited(int kernels);
void upload();

/* tune.cu */
void tune(bool as_graphs);

/* memory.cu */
void pool(int graph_count, int kernels);
void endure(int replays);

/* contexts.cu. The folder holds the two builds of variant.cu. */
cudaStream_t new_green_stream(CUgreenCtx *context);
void plain();
void green_graph();
void green_destroy(const std::string &folder);
void namesakes(const std::string &folder);

/* For the runtime's calls and the driver's alike. */
inline void check(int error, const char *call)
{
    if (error == 0)
        return;
    std::fprintf(stderr, "%s gave error %d\n", call, error);
    std::exit(1);
}
#define CHECK(call) check(call, #call)

inline double now_ms()
{
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

template <typename Launches> cudaGraphExec_t capture(cudaStream_t stream, Launches launches)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launches();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

__device__ inline void spin(long long cycles)
{
    long long start = clock64();
    while (clock64() - start < cycles)
        continue;
}
