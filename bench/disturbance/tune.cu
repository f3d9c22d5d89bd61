/* A tuner times one fused kernel against six small ones with its own events, and keeps the faster.
 */
#include "disturbed.h"

#include <algorithm>
#include <vector>

constexpr int TRIALS = 21, REPEATS = 10, PIECES = 6;

extern "C" __global__ void fused(long long cycles)
{
    spin(cycles);
}

extern "C" __global__ void piece(long long cycles)
{
    spin(cycles);
}

extern "C" __global__ void delay(long long cycles)
{
    spin(cycles);
}

/* Prints the median time of a candidate with its first and last deciles, and returns the median. */
template <typename Launches>
static float time_us(const char *name, cudaStream_t stream, bool as_graph, Launches candidate)
{
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    candidate();
    CHECK(cudaStreamSynchronize(stream));
    auto repeat = [&] {
        for (int i = 0; i < REPEATS; i++)
            candidate();
    };
    cudaGraphExec_t graph = as_graph ? capture(stream, repeat) : nullptr;

    std::vector<float> us;
    for (int trial = 0; trial < TRIALS; trial++) {
        /* The host queues the trial meanwhile, so its own speed is left out. */
        delay<<<1, 1, 0, stream>>>(6000000);
        CHECK(cudaEventRecord(start, stream));
        if (graph)
            CHECK(cudaGraphLaunch(graph, stream));
        else
            repeat();
        CHECK(cudaEventRecord(end, stream));
        CHECK(cudaEventSynchronize(end));
        float ms;
        CHECK(cudaEventElapsedTime(&ms, start, end));
        us.push_back(ms * 1000 / REPEATS);
    }
    std::sort(us.begin(), us.end());
    std::printf("%s_us %f\n%s_us_low %f\n%s_us_high %f\n", name, us[TRIALS / 2], name,
                us[TRIALS / 10], name, us[TRIALS - 1 - TRIALS / 10]);
    return us[TRIALS / 2];
}

void tune(bool as_graphs)
{
    cudaStream_t stream = new_stream();
    /* The six are faster, unless a timer adds a cost to each launch. */
    float fused_us = time_us("fused", stream, as_graphs,
                             [&] { fused<<<1, 32, 0, stream>>>(as_graphs ? 32000 : 44000); });
    float split_us = time_us("split", stream, as_graphs, [&] {
        for (int i = 0; i < PIECES; i++)
            piece<<<1, 32, 0, stream>>>(2000);
    });
    std::printf("winner %s\n", fused_us < split_us ? "fused" : "split");
}
