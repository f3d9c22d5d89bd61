#include "driver/engine.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum {
    POLL_NS = 50000,
    DEVICE_POLL_NS = 5000000,
    DEVICE_IDLE_POLLS = 20,
    /* After this long with no new work, the virtual clock catches up with the real one. */
    LULL_NS = 20000000,
};

struct operation {
    struct work work;
    CUcontext context;
    unsigned references, awaited;
    bool ran, behind_kernel;
    uint64_t start_ns, end_ns;
    LIST(struct operation *) followers;
    struct operation *next; /* In the list of the ready, or of the held. */
};

static struct {
    _Alignas(64) uint64_t now_ns;
    uint64_t real_origin_ns, real_submit_ns, virtual_submit_ns;
    struct operation *ready, *held;
    bool device_awake, stirred;
} engine;

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t real_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec - engine.real_origin_ns;
}

static void nap(long ns)
{
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
}

void engine_start(void)
{
    engine.real_origin_ns = real_ns();
}

void engine_spend(uint64_t host_ns)
{
    engine.now_ns += host_ns;
}

uint64_t engine_now_ns(void)
{
    return engine.now_ns;
}

void engine_keep_pace(uint64_t virtual_ns)
{
    for (uint64_t now = real_ns(); now < virtual_ns; now = real_ns())
        if (virtual_ns - now > 4 * (uint64_t)POLL_NS)
            nap(POLL_NS);
}

uint64_t job_length_ns(const struct job *job)
{
    return later(job->spin_ns, EMPTY_KERNEL_NS);
}

void job_count(const struct job *job, struct tally *tally, uint32_t operand)
{
    uint64_t value = job->value + operand;
    uint64_t chain = __atomic_load_n(&tally->chain, __ATOMIC_RELAXED);
    __atomic_store_n(&tally->chain, chain * CHAIN_FACTOR + value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->sum, value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->runs, 1, __ATOMIC_RELEASE);
}

static void fault(const struct operation *operation, CUresult error)
{
    if (operation->context->fault)
        return;
    operation->context->fault = error;
    operation->context->fault_ns = operation->start_ns + EMPTY_KERNEL_NS;
}

/* NULL for address 0, and for a bad address, which is a fault. */
static void *reach(const struct operation *operation, CUdeviceptr address, size_t bytes)
{
    void *memory = address ? memory_at(address, bytes) : NULL;
    if (address && !memory)
        fault(operation, CUDA_ERROR_ILLEGAL_ADDRESS);
    return memory;
}

static uint32_t read_word(const struct operation *operation, CUdeviceptr address)
{
    const uint32_t *word = reach(operation, address, sizeof *word);
    return word ? __atomic_load_n(word, __ATOMIC_ACQUIRE) : 0;
}

static bool is_held(const struct operation *operation)
{
    const struct work *work = &operation->work;
    if (operation->context->fault)
        return false;
    if (work->step == STEP_KERNEL)
        return work->job.await && !read_word(operation, work->job.await);
    if (work->step != STEP_GATE)
        return false;
    uint32_t word = read_word(operation, work->gate.word);
    return work->gate.exact ? word != work->gate.value : (int32_t)(word - work->gate.value) < 0;
}

static uint64_t run_kernel(struct operation *operation)
{
    const struct job *job = &operation->work.job;
    if (job->traps)
        fault(operation, CUDA_ERROR_LAUNCH_FAILED);
    struct tally *tally = reach(operation, job->tally, sizeof *tally);
    if (tally && !job->traps)
        job_count(job, tally, read_word(operation, job->operand));

    uint64_t latency_ns = operation->behind_kernel ? START_BEHIND_KERNEL_NS : START_WHEN_IDLE_NS;
    if (operation->work.in_graph)
        latency_ns = operation->behind_kernel ? 0 : START_IN_GRAPH_NS;
    operation->behind_kernel = true;
    return latency_ns + job_length_ns(job);
}

static uint64_t run_transfer(const struct operation *operation)
{
    const struct work *work = &operation->work;
    uint32_t *to = reach(operation, work->memory.to, work->memory.bytes);
    const void *from = reach(operation, work->memory.from, work->memory.bytes);
    if (to && from)
        memmove(to, from, work->memory.bytes);
    for (size_t i = 0; to && work->step == STEP_SET && i < work->memory.bytes / sizeof *to; i++)
        to[i] = work->memory.value;
    return COPY_NS;
}

/* Returns how long it took. */
static uint64_t take_effect(struct operation *operation)
{
    switch (operation->context->fault ? STEP_NOTHING : operation->work.step) {
    case STEP_KERNEL:
        return run_kernel(operation);
    case STEP_EVENT:
        operation->behind_kernel &= !operation->work.in_graph;
        return EVENT_NS;
    case STEP_GATE:
        operation->behind_kernel = false;
        return GATE_NS;
    case STEP_SET:
    case STEP_COPY:
        return run_transfer(operation);
    case STEP_HOST:
        operation->work.host.fn(operation->work.host.userData);
        return 0;
    default:
        return 0;
    }
}

static void start_after(struct operation *operation, const struct operation *earlier)
{
    if (earlier->end_ns < operation->start_ns)
        return;
    operation->start_ns = earlier->end_ns;
    operation->behind_kernel = earlier->behind_kernel;
}

static void push(struct operation **list, struct operation *operation)
{
    operation->next = *list;
    *list = operation;
}

static void run(struct operation *operation)
{
    CUcontext context = operation->context;
    operation->end_ns = operation->start_ns + take_effect(operation);
    operation->ran = true;
    context->unrun--;
    context->last_end_ns = later(context->last_end_ns, operation->end_ns);

    for (size_t i = 0; i < operation->followers.count; i++) {
        struct operation *follower = operation->followers.items[i];
        start_after(follower, operation);
        if (--follower->awaited == 0)
            push(&engine.ready, follower);
    }
    free(operation->followers.items);
    operation->followers.items = NULL;
    operation_release(operation);
}

/* The device goes on while the host makes no call. The thread ends when it has long been idle. */
static void *device_thread(void *unused)
{
    driver_lock();
    for (int idle = 0; idle < DEVICE_IDLE_POLLS;) {
        driver_unlock();
        nap(DEVICE_POLL_NS);
        driver_lock();
        engine_advance();
        idle = engine.held || engine.stirred ? 0 : idle + 1;
        engine.stirred = false;
    }
    engine.device_awake = false;
    driver_unlock();
    return unused;
}

static void hold(struct operation *operation)
{
    push(&engine.held, operation);
    engine.stirred = true;
    if (engine.device_awake)
        return;

    sigset_t all, before;
    pthread_t device;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    engine.device_awake = pthread_create(&device, NULL, device_thread, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (engine.device_awake)
        pthread_detach(device);
}

static void begin(struct operation *operation)
{
    if (operation->work.step == STEP_KERNEL) {
        uint32_t *signal = reach(operation, operation->work.job.signal, sizeof *signal);
        if (signal)
            __atomic_store_n(signal, 1, __ATOMIC_RELEASE);
    }
    if (is_held(operation))
        hold(operation);
    else
        run(operation);
}

static bool free_one(void)
{
    for (struct operation **link = &engine.held; *link; link = &(*link)->next) {
        struct operation *operation = *link;
        if (is_held(operation))
            continue;
        *link = operation->next;
        operation->start_ns = later(operation->start_ns, engine.now_ns);
        run(operation);
        return true;
    }
    return false;
}

void engine_advance(void)
{
    if (settings.real_time)
        engine.now_ns = later(engine.now_ns, real_ns());
    do {
        while (engine.ready) {
            struct operation *operation = engine.ready;
            engine.ready = operation->next;
            begin(operation);
        }
    } while (free_one());
}

struct operation *operation_new(CUcontext context, const struct work *work)
{
    struct operation *operation = zeroed(sizeof *operation);
    /* The second reference is the engine's, until it has run. */
    *operation = (struct operation){*work, context, 2, 1, .start_ns = engine.now_ns};
    context->unrun++;
    return operation;
}

void operation_follow(struct operation *operation, struct operation *earlier)
{
    if (earlier && earlier->ran) {
        start_after(operation, earlier);
    } else if (earlier) {
        APPEND(earlier->followers, operation);
        operation->awaited++;
    }
}

void operation_submit(struct operation *operation)
{
    engine.real_submit_ns = real_ns();
    engine.virtual_submit_ns = engine.now_ns;
    if (--operation->awaited == 0)
        push(&engine.ready, operation);
    engine_advance();
}

void operation_release(struct operation *operation)
{
    if (operation && --operation->references == 0)
        free(operation);
}

void operation_keep(struct operation **slot, struct operation *operation)
{
    if (operation)
        operation->references++;
    operation_release(*slot);
    *slot = operation;
}

uint64_t operation_start_ns(const struct operation *operation)
{
    return operation->start_ns;
}

/* Only a poll looks at real time, so that a busy machine cannot change a reading. */
bool operation_poll(const struct operation *operation)
{
    uint64_t lull_ns = real_ns() - engine.real_submit_ns;
    if (lull_ns > LULL_NS)
        engine.now_ns = later(engine.now_ns, engine.virtual_submit_ns + lull_ns);
    engine.now_ns += HOST_QUERY_NS;
    return !operation || (operation->ran && operation->end_ns <= engine.now_ns);
}

static void wait_a_moment(bool locked)
{
    if (!locked)
        driver_unlock();
    nap(POLL_NS);
    if (!locked)
        driver_lock();
    engine_advance();
}

void operation_wait(struct operation *operation)
{
    if (!operation)
        return;
    operation->references++;
    while (!operation->ran)
        wait_a_moment(false);
    engine.now_ns = later(engine.now_ns, operation->end_ns);
    operation_release(operation);
}

static void wait_until_idle(CUcontext context, bool locked)
{
    while (context->unrun)
        wait_a_moment(locked);
    engine.now_ns = later(engine.now_ns, context->last_end_ns);
}

void context_wait(CUcontext context)
{
    wait_until_idle(context, false);
}

void context_wait_locked(CUcontext context)
{
    wait_until_idle(context, true);
}
