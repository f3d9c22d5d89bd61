/* Programs that depend on what runs side by side, and on launches that do not wait. */
#include "disturbed.h"

#include <thread>
#include <vector>

constexpr long long TWO_MS_CYCLES = 4000000;
constexpr int ROUNDS = 5, PATIENCE_MS = 1500;

/* In host memory that the GPU can reach. */
struct Signal {
    volatile int raised, timeouts;
};

__device__ static unsigned long long gpu_ns()
{
    unsigned long long ns;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(ns));
    return ns;
}

__device__ static void await_value(volatile int *word, int least, Signal *signal)
{
    unsigned long long start_ns = gpu_ns();
    while (*word < least) {
        if (gpu_ns() - start_ns > PATIENCE_MS * 1000000ull) {
            signal->timeouts = signal->timeouts + 1;
            return;
        }
    }
}

extern "C" __global__ void exchange(long long cycles)
{
    spin(cycles);
}

extern "C" __global__ void multiply(long long cycles)
{
    spin(cycles);
}

extern "C" __global__ void bump(int *counter)
{
    atomicAdd(counter, 1);
}

extern "C" __global__ void raise_signal(Signal *signal)
{
    signal->raised = 1;
    __threadfence_system();
}

extern "C" __global__ void await_signal(Signal *signal)
{
    await_value(&signal->raised, 1, signal);
}

/* A barrier for `count` kernels, which can be used again and again. */
extern "C" __global__ void arrive(int *arrivals, int count, Signal *signal)
{
    int round = atomicAdd(arrivals, 1) / count;
    await_value(arrivals, (round + 1) * count, signal);
}

static Signal *new_signal()
{
    Signal *signal;
    CHECK(cudaHostAlloc(&signal, sizeof *signal, cudaHostAllocMapped));
    signal->raised = 0;
    signal->timeouts = 0;
    return signal;
}

static int *new_counter()
{
    int *counter;
    CHECK(cudaMalloc(&counter, sizeof *counter));
    CHECK(cudaMemset(counter, 0, sizeof *counter));
    CHECK(cudaDeviceSynchronize());
    return counter;
}

static std::vector<cudaStream_t> new_streams(int count)
{
    std::vector<cudaStream_t> streams;
    for (int i = 0; i < count; i++)
        streams.push_back(new_stream());
    return streams;
}

static cudaEvent_t new_untimed_event()
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

/* One-block kernels on several streams, which have room to run side by side. */
void overlap(int stream_count, int steps, bool with_events)
{
    std::vector<cudaStream_t> streams = new_streams(stream_count);
    cudaEvent_t event = with_events ? new_untimed_event() : nullptr;
    exchange<<<1, 32, 0, streams[0]>>>(1);
    multiply<<<1, 32, 0, streams[1]>>>(1);
    CHECK(cudaDeviceSynchronize());

    double start_ms = now_ms();
    for (int step = 0; step < steps; step++) {
        exchange<<<1, 32, 0, streams[0]>>>(TWO_MS_CYCLES);
        if (with_events)
            CHECK(cudaEventRecord(event, streams[0]));
        for (int i = 1; i < stream_count; i++)
            multiply<<<1, 32, 0, streams[i]>>>(TWO_MS_CYCLES);
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("step_ms %f\n", (now_ms() - start_ms) / steps);
}

/* A copy beside a longer kernel in another stream. An upload follows that kernel, which leaves no
 * room on the GPU. A download comes before it, behind a kernel in its own stream. */
void copying(bool is_upload, int steps)
{
    constexpr size_t BYTES = 16 << 20;
    cudaStream_t copier = new_stream(), computer = new_stream();
    int multiprocessors, blocks;
    void *host, *device;
    CHECK(cudaMallocHost(&host, BYTES));
    CHECK(cudaMalloc(&device, BYTES));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, multiply, 512, 0));
    exchange<<<1, 32, 0, copier>>>(1);
    multiply<<<1, 32, 0, computer>>>(1);
    CHECK(cudaDeviceSynchronize());

    double start_ms = now_ms();
    for (int step = 0; step < steps; step++) {
        if (is_upload) {
            multiply<<<blocks * multiprocessors, 512, 0, computer>>>(TWO_MS_CYCLES);
            CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, copier));
        } else {
            exchange<<<1, 32, 0, copier>>>(TWO_MS_CYCLES / 4);
            CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, copier));
            multiply<<<1, 32, 0, computer>>>(TWO_MS_CYCLES);
        }
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("step_ms %f\n", (now_ms() - start_ms) / steps);
}

/* The first kernel waits for a word that the second, on another stream, writes. */
void handshake()
{
    cudaStream_t first = new_stream(), second = new_stream();
    Signal *signal = new_signal();
    for (int round = 0; round < ROUNDS && !signal->timeouts; round++) {
        signal->raised = 0;
        await_signal<<<1, 1, 0, first>>>(signal);
        raise_signal<<<1, 1, 0, second>>>(signal);
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("timeouts %d\n", signal->timeouts);
}

/* Kernels that all wait for each other, each on a stream or a graph's branch of its own. */
void meet(int count, bool as_graph)
{
    std::vector<cudaStream_t> streams = new_streams(count);
    Signal *signal = new_signal();
    int *arrivals = new_counter();
    auto launch_all = [&] {
        for (cudaStream_t stream : streams)
            arrive<<<1, 1, 0, stream>>>(arrivals, count, signal);
    };

    cudaGraphExec_t graph = nullptr;
    if (as_graph) {
        cudaEvent_t event = new_untimed_event();
        graph = capture(streams[0], [&] {
            CHECK(cudaEventRecord(event, streams[0]));
            for (int i = 1; i < count; i++)
                CHECK(cudaStreamWaitEvent(streams[i], event));
            launch_all();
            for (int i = 1; i < count; i++) {
                CHECK(cudaEventRecord(event, streams[i]));
                CHECK(cudaStreamWaitEvent(streams[0], event));
            }
        });
    }
    for (int round = 0; round < ROUNDS && !signal->timeouts; round++) {
        if (graph)
            CHECK(cudaGraphLaunch(graph, streams[0]));
        else
            launch_all();
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("timeouts %d\n", signal->timeouts);
}

static void CUDART_CB await_on_host(void *argument)
{
    Signal *signal = (Signal *)argument;
    double start_ms = now_ms();
    while (!signal->raised) {
        if (now_ms() - start_ms > PATIENCE_MS) {
            signal->timeouts = 1;
            signal->raised = 1;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

static cudaGraphExec_t uploaded(cudaGraphExec_t graph, cudaStream_t stream)
{
    CHECK(cudaGraphUpload(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    return graph;
}

/* The host holds a stream, queues work, and then lets go. A timeout means that queuing waited for
 * the GPU. With "first" and "host" no kernel does the holding, so the work is the first launch. */
void held(const std::string &how, int count)
{
    cudaStream_t stream = new_stream();
    Signal *signal = new_signal();
    int *counter = new_counter();
    CUgreenCtx green;
    cudaStream_t target = how == "green" ? new_green_stream(&green) : stream;
    int queued = 0;
    auto launch_all = [&] {
        for (int i = 0; i < count; i++) {
            bump<<<1, 1, 0, target>>>(counter);
            queued += !signal->timeouts;
        }
    };
    cudaGraphExec_t graph = nullptr;
    if (how == "graph")
        graph = uploaded(capture(stream, launch_all), stream);

    /* A stream's wait for a value has no time limit of its own. */
    std::thread rescuer;
    if (how == "first") {
        CHECK(
            cuStreamWaitValue32(stream, (CUdeviceptr)&signal->raised, 1, CU_STREAM_WAIT_VALUE_GEQ));
        rescuer = std::thread(await_on_host, signal);
    } else if (how == "host") {
        CHECK(cudaLaunchHostFunc(stream, await_on_host, signal));
    } else {
        await_signal<<<1, 1, 0, stream>>>(signal);
    }

    double start_ms = now_ms();
    if (graph)
        CHECK(cudaGraphLaunch(graph, stream));
    else
        launch_all();
    double queue_ms = now_ms() - start_ms;
    signal->raised = 1;
    if (rescuer.joinable())
        rescuer.join();

    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(target));
    CHECK(cudaDeviceSynchronize());
    int ran;
    CHECK(cudaMemcpy(&ran, counter, sizeof ran, cudaMemcpyDeviceToHost));
    std::printf("timeouts %d\nqueued %d\nqueue_ms %f\nran %d\n", signal->timeouts, queued, queue_ms,
                ran);
}

/* An uploaded graph is launched for the first time while a kernel on another stream waits for it.
 */
void awaited(int kernels)
{
    cudaStream_t waiting = new_stream(), stream = new_stream();
    Signal *signal = new_signal();
    int *counter = new_counter();
    cudaGraphExec_t graph = capture(stream, [&] {
        for (int i = 1; i < kernels; i++)
            bump<<<1, 1, 0, stream>>>(counter);
        raise_signal<<<1, 1, 0, stream>>>(signal);
    });
    uploaded(graph, stream);

    await_signal<<<1, 1, 0, waiting>>>(signal);
    CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaDeviceSynchronize());
    std::printf("timeouts %d\n", signal->timeouts);
}

/* cuda.h promises that an upload, in any stream, comes after the graph's earlier launches. */
void upload()
{
    cudaStream_t first = new_stream(), second = new_stream();
    Signal *signal = new_signal();
    cudaGraphExec_t graph = capture(first, [&] {
        multiply<<<1, 32, 0, first>>>(5 * TWO_MS_CYCLES);
        raise_signal<<<1, 1, 0, first>>>(signal);
    });

    int early = 0;
    for (int round = 0; round < ROUNDS; round++) {
        signal->raised = 0;
        CHECK(cudaGraphLaunch(graph, first));
        uploaded(graph, second);
        early += !signal->raised;
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("early %d\n", early);
}
