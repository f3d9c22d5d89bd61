/* Heat spreading over a plate, as four kernels to profile:
 *
 *   ninja -C build examples/cuda/heat
 *   LD_PRELOAD=build/libktrace.so build/examples/cuda/heat
 *
 * The steps run from a CUDA graph, and the report still has a row for each kernel in it. */
#include <cstdio>
#include <cstdlib>

constexpr int SIDE = 2048, CELLS = SIDE * SIDE, THREADS = 256;
constexpr int ROUNDS = 20, STEP_PAIRS = 25;

static void check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return;
    std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
    std::exit(1);
}
#define CHECK(call) check(call, #call)

template <typename T> __global__ void fill(T *values, int count, T value)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = value;
}

__global__ void heat_top_edge(float *plate)
{
    plate[blockIdx.x * blockDim.x + threadIdx.x] = 100;
}

__global__ void diffuse(const float *plate, float *next)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int i = y * SIDE + x;
    bool inside = x > 0 && y > 0 && x < SIDE - 1 && y < SIDE - 1;
    next[i] = inside ? (plate[i - 1] + plate[i + 1] + plate[i - SIDE] + plate[i + SIDE]) / 4 : 0;
}

/* Slow on purpose: every thread adds to the same word. */
__global__ void add_up(const float *plate, double *total)
{
    atomicAdd(total, plate[blockIdx.x * blockDim.x + threadIdx.x]);
}

static void step(float *plate, float *next, cudaStream_t stream)
{
    heat_top_edge<<<SIDE / THREADS, THREADS, 0, stream>>>(plate);
    diffuse<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8), 0, stream>>>(plate, next);
}

static cudaGraphExec_t capture_steps(float *plate, float *spare, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t steps;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < STEP_PAIRS; i++) {
        step(plate, spare, stream);
        step(spare, plate, stream);
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&steps, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return steps;
}

int main()
{
    float *plate, *spare;
    double *total, heat = 0;
    cudaStream_t stream;
    CHECK(cudaMalloc(&plate, CELLS * sizeof *plate));
    CHECK(cudaMalloc(&spare, CELLS * sizeof *spare));
    CHECK(cudaMalloc(&total, sizeof *total));
    CHECK(cudaStreamCreate(&stream));

    fill<<<CELLS / THREADS, THREADS, 0, stream>>>(plate, CELLS, 0.0f);
    cudaGraphExec_t steps = capture_steps(plate, spare, stream);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(cudaGraphLaunch(steps, stream));
        fill<<<1, 1, 0, stream>>>(total, 1, 0.0);
        add_up<<<CELLS / THREADS, THREADS, 0, stream>>>(plate, total);
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(&heat, total, sizeof heat, cudaMemcpyDeviceToHost));
    }
    std::printf("mean temperature %.3f\n", heat / CELLS);

    CHECK(cudaGraphExecDestroy(steps));
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(plate));
    CHECK(cudaFree(spare));
    CHECK(cudaFree(total));
}
