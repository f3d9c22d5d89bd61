/* What the scenarios share: the driver, kernels that count their runs, and output. */
#pragma once

#include "api/job.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
enum { US = 1000, MS = 1000 * US, MIB = 1 << 20 };
/* For a job's wait: far longer than a shared GPU keeps another kernel from starting. */
#define LIMIT_NS (4000ULL * MS)

/* The driver, by the route on the command line. What it lacks is NULL. */
struct driver {
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define FUNCTION(name, revision, version, parameters) CUresult(*name##revision) parameters;
#define STREAMED(name, revision, version, suffix, parameters) CUresult(*name##revision) parameters;
/* NOLINTEND(bugprone-macro-parentheses) */
#include "api/functions.inc"
};
extern struct driver driver;
extern int driver_version;
bool is_fake_driver(void);
/* False for an unknown route. */
bool driver_open(const char *route, bool per_thread);

/* ATTEMPT gives the driver's result, and CU insists on success. */
#define ATTEMPT(name, ...) (before_call(#name), check_errno(#name, driver.name(__VA_ARGS__)))
#define CU(name, ...) check_result(#name, ATTEMPT(name, __VA_ARGS__))
#define CHECK(condition) ((condition) ? (void)0 : fail("%s:%d: %s", __FILE__, __LINE__, #condition))
void before_call(const char *function);
CUresult check_errno(const char *function, CUresult result);
void check_result(const char *function, CUresult result);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A scenario starts in device 0's primary context. Its kernels are collected when it returns. */
struct scenario {
    const char *name;
    void (*run)(void);
};
#define SCENARIO(name)                                                                             \
    static void run_##name(void);                                                                  \
    static const struct scenario scenario_##name = {#name, run_##name};                            \
    __attribute__((used, section("scenarios"))) static const struct scenario *const entry_##name = \
        &scenario_##name;                                                                          \
    static void run_##name(void)

/* The scenario's own arguments. */
const char *word(int index);
long number(int index);
bool word_is(int index, const char *text);

/* A fact is the same with and without ktrace. A figure may differ from run to run. */
void print_fact(const char *name, long value);
void print_figure(const char *name, long value);
/* The figures NAME_mean, NAME_median and NAME_spread, between quartiles. Sorts the values. */
void print_spread(const char *name, long *values, size_t count);
long resident_kib(void);
void sleep_ns(long ns);
uint64_t now_ns(void);
pthread_t start_thread(void *(*run)(void *), void *argument);

CUcontext use_primary(CUdevice device);
CUstream new_stream(unsigned flags);
CUevent new_event(unsigned flags);
/* With 16 multiprocessors of device 0. */
CUgreenCtx new_green_context(void);
CUstream new_green_stream(CUgreenCtx green);
/* Zeroed. */
CUdeviceptr new_memory(size_t bytes);
/* Zeroed host memory that kernels can reach. */
uint32_t *new_host_words(CUdeviceptr *address);

struct source {
    const char *name;
    unsigned local_bytes, shared_bytes;
    bool in_library; /* A CUkernel in place of a CUfunction. */
    bool dependent;  /* Waits for the kernel before it, as a programmatic launch must. */
    bool early;      /* The same, but only after it has let the next one start and has signalled. */
};

/* The caller frees it. */
char *ptx_of(const struct source *source);

struct kernel {
    const char *name;
    CUfunction handle;
    CUmodule module;
    CUlibrary library;
    CUcontext context;
    CUdeviceptr tally;
    struct tally expected;
    CUdevice device;
    bool unordered; /* Its runs may overlap, so its chain means nothing. */
};

/* In the current context, until collect(). Only the main thread makes and collects kernels. */
struct kernel *load(struct source source);
#define KERNEL(...) load((struct source){__VA_ARGS__})
/* The same code with a tally of its own. */
struct kernel *kernel_again(const struct kernel *kernel);
/* Waits, checks each kernel's tally against what was expected, prints it and forgets the kernel. */
void collect(void);
void expect(struct kernel *kernel, uint64_t value);
/* So many runs with the value 0. */
void expect_runs(struct kernel *kernel, long count);

enum method { PLAIN, EXTENDED, COOPERATIVE, PACKED, PROGRAMMATIC, DEVICE_UPDATABLE };

struct launch {
    struct kernel *kernel;
    CUstream stream;
    struct job job;
    unsigned grid[3], block[3]; /* 0 means 1. */
    unsigned shared_bytes;
    enum method method;
};

CUresult try_launch(struct launch launch);
/* LAUNCH expects the kernel to run once. ENQUEUE expects nothing, as in a capture. */
void launch_and_expect(struct launch launch);
#define LAUNCH(...) launch_and_expect((struct launch){__VA_ARGS__})
#define ENQUEUE(...) check_result("a launch", try_launch((struct launch){__VA_ARGS__}))

/* A kernel node's parameters, in both forms. It points into itself. */
struct node {
    union {
        CUDA_KERNEL_NODE_PARAMS_v1 v1;
        CUDA_KERNEL_NODE_PARAMS_v2 v2;
    };
    struct job job;
    void *arguments[1];
};
struct node *describe_node(struct node *node, const struct kernel *kernel, struct job job);
#define NODE(kernel, ...) describe_node(&(struct node){0}, kernel, (struct job){__VA_ARGS__})

CUgraph new_graph(void);
/* `after` may be NULL. */
CUgraphNode add_kernel(CUgraph graph, CUgraphNode after, const struct node *node);
void begin_capture(CUstream stream);
CUgraph end_capture(CUstream stream);
CUgraphExec instantiate(CUgraph graph);
/* Rules out a copy of the graph, which can then only be timed whole. */
void add_allocation(CUgraph graph, CUgraphNode after);
/* COUNT runs of the job, one after the other. */
CUgraph new_chain(const struct kernel *kernel, struct job job, long count);
/* Launches it and waits. */
void replay(CUgraphExec executable, CUstream stream);
void destroy(CUgraphExec executable, CUgraph graph);
