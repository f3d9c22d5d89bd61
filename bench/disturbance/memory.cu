/* Programs that have little memory to spare. */
#include "disturbed.h"

#include <fstream>
#include <unistd.h>
#include <vector>

constexpr size_t MIB = 1 << 20;

extern "C" __global__ void serve()
{
}

static double gpu_free_mib()
{
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return (double)free_bytes / MIB;
}

static double resident_mib()
{
    long total_pages = 0, resident_pages = 0;
    std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
    return (double)resident_pages * sysconf(_SC_PAGESIZE) / MIB;
}

static cudaGraphExec_t chain(cudaStream_t stream, int kernels, int blocks)
{
    return capture(stream, [&] {
        for (int i = 0; i < kernels; i++)
            serve<<<blocks, 32, 0, stream>>>();
    });
}

/* A server builds its graphs, gives its cache all memory but a margin, and serves. Then it needs
 * most of the margin at once, and at last all that is left. */
void pool(int graph_count, int kernels)
{
    constexpr size_t MARGIN_MIB = 256, LATE_MIB = 192, SCRAP_MIB = 2;
    cudaStream_t stream = new_stream();
    serve<<<1, 1, 0, stream>>>();
    CHECK(cudaDeviceSynchronize());

    double at_start_mib = gpu_free_mib();
    std::vector<cudaGraphExec_t> graphs;
    for (int i = 0; i < graph_count; i++) {
        graphs.push_back(chain(stream, kernels, 1 + i % 32));
        CHECK(cudaGraphUpload(graphs.back(), stream));
    }
    CHECK(cudaDeviceSynchronize());
    double built_mib = gpu_free_mib();

    void *block;
    size_t usable_mib = (size_t)built_mib - MARGIN_MIB;
    CHECK(cudaMalloc(&block, usable_mib * MIB));
    double filled_mib = gpu_free_mib(), start_ms = now_ms();
    int refused = 0;
    for (int round = 0; round < 3; round++) {
        for (cudaGraphExec_t graph : graphs) {
            refused += cudaGraphLaunch(graph, stream) != cudaSuccess;
            CHECK(cudaStreamSynchronize(stream));
        }
    }
    std::printf("serve_ms %f\nrefused %d\n", now_ms() - start_ms, refused);
    std::printf("gpu_mib %f\nhost_mib %f\n", at_start_mib - built_mib + filled_mib - gpu_free_mib(),
                resident_mib());

    cudaError_t late_error = cudaMalloc(&block, LATE_MIB * MIB);
    usable_mib += late_error == cudaSuccess ? LATE_MIB : 0;
    while (cudaMalloc(&block, SCRAP_MIB * MIB) == cudaSuccess)
        usable_mib += SCRAP_MIB;
    std::printf("late_error %d\nusable_mib %zu\n", (int)late_error, usable_mib);
}

/* Memory must not grow with the replays, once the first tenth of them is over. */
void endure(int replays)
{
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph = chain(stream, 500, 1);
    double free_mib = 0, host_mib = 0;
    for (int replay = 0; replay < replays; replay++) {
        CHECK(cudaGraphLaunch(graph, stream));
        if (replay % 4 == 3)
            CHECK(cudaStreamSynchronize(stream));
        if (replay == replays / 10) {
            free_mib = gpu_free_mib();
            host_mib = resident_mib();
        }
    }
    CHECK(cudaDeviceSynchronize());
    std::printf("gpu_growth_mib %f\nhost_growth_mib %f\n", free_mib - gpu_free_mib(),
                resident_mib() - host_mib);
}
