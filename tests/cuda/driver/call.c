/* The driver's life and its lock, and what happens around every call. */
#include "api/controls.h"
#include "driver/engine.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { NUMBERED_PER_PLACE = 2 };

struct settings settings;
_Thread_local struct thread thread;
atomic_bool shortcuts_allowed;

/* On lines of its own, away from what the lock-free calls read. */
static struct {
    _Alignas(64) pthread_mutex_t lock;
    enum { NEW, RUNNING, FORKED, ENDED } state;
    uint64_t threads, profiler_calls;
    LIST(const void *) callers;
    uintptr_t profiler_start, profiler_end;
    LIST(struct counted {
        const char *function;
        uint64_t calls;
    })
    counts;
} driver = {.lock = PTHREAD_MUTEX_INITIALIZER};

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr,
            "fake CUDA driver: misuse in %s: ", thread.function ? thread.function : "a call");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static uint64_t number_setting(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

__attribute__((constructor)) static void read_settings(void)
{
    uint64_t devices = number_setting("FAKE_CUDA_DEVICES", 1);
    uint64_t queues = number_setting("CUDA_DEVICE_MAX_CONNECTIONS", 8);
    const char *capability = getenv("FAKE_CUDA_CAPABILITY");
    char *minor;
    if (!capability)
        capability = driver_version < 11080 ? "8.0" : "9.0";
    unsigned long major = strtoul(capability, &minor, 10);
    settings = (struct settings){
        .capability = (unsigned)(10 * major + strtoul(minor + (*minor == '.'), NULL, 10)),
        .queues = queues && queues <= MAX_QUEUES ? (unsigned)queues : 8,
        .error_log = getenv("CUDA_LOG_FILE"),
        .devices = devices < MAX_DEVICES ? (int)devices : MAX_DEVICES,
        .launch_blocking = number_setting("CUDA_LAUNCH_BLOCKING", 0),
        .launch_drains = number_setting("FAKE_CUDA_LAUNCH_DRAINS", 0),
        .no_memory_operations = number_setting("FAKE_CUDA_NO_MEMORY_OPERATIONS", 0),
        .lock_free = number_setting("FAKE_CUDA_LOCK_FREE", 0),
        .no_reuse = number_setting("FAKE_CUDA_NO_REUSE", 0),
        .fail_call = number_setting("FAKE_CUDA_FAIL_CALL", 0),
        .fail_from = number_setting("FAKE_CUDA_FAIL_FROM", 0),
        .fail_function = getenv("FAKE_CUDA_FAIL_FUNCTION"),
        .log = getenv("FAKE_CUDA_LOG"),
    };
    settings.watching =
        settings.fail_call || settings.fail_from || settings.fail_function || settings.log;
}

static int find_profiler(struct dl_phdr_info *library, size_t bytes, void *unused)
{
    (void)bytes, (void)unused;
    if (!strstr(library->dlpi_name, "libktrace.so"))
        return 0;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            driver.profiler_start = library->dlpi_addr + segment->p_vaddr;
            driver.profiler_end = driver.profiler_start + segment->p_memsz;
        }
    }
    return 1;
}

void driver_lock(void)
{
    pthread_mutex_lock(&driver.lock);
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&driver.lock);
}

static void count_call(const char *function)
{
    size_t i = 0;
    while (i < driver.counts.count && driver.counts.items[i].function != function)
        i++;
    if (i == driver.counts.count)
        APPEND(driver.counts, ((struct counted){function, 0}));
    driver.counts.items[i].calls++;
}

/* A caller can do nothing if putting its thread's state back fails, and it never really does. */
static bool can_fail(const char *function)
{
    return strcmp(function, "cuCtxPopCurrent_v2") != 0 &&
           strcmp(function, "cuCtxSetCurrent") != 0 &&
           strcmp(function, "cuThreadExchangeStreamCaptureMode") != 0;
}

/* A loop's calls are all alike, so between two calls of the program's only the first few from
 * each place get a number. */
static bool is_numbered(const void *caller)
{
    size_t earlier = 0;
    for (size_t i = 0; i < driver.callers.count; i++)
        earlier += driver.callers.items[i] == caller;
    if (earlier < NUMBERED_PER_PLACE)
        APPEND(driver.callers, caller);
    return earlier < NUMBERED_PER_PLACE;
}

static CUresult watch_profiler(const char *function, const void *caller)
{
    count_call(function);
    if (!can_fail(function))
        return CUDA_SUCCESS;
    bool chosen = is_numbered(caller) && ++driver.profiler_calls == settings.fail_call;
    if (chosen)
        fprintf(stderr, "fake CUDA driver: failing %s\n", function);
    bool fails = chosen || (settings.fail_from && driver.profiler_calls >= settings.fail_from) ||
                 (settings.fail_function && strcmp(function, settings.fail_function) == 0);
    return fails ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult log_error(const char *function, CUresult error)
{
    if (!settings.error_log || error == CUDA_ERROR_NOT_READY)
        return error;
    int saved_errno = errno;
    bool own_file = strcmp(settings.error_log, "stderr") != 0;
    FILE *log = own_file ? fopen(settings.error_log, "a") : stderr;
    if (!log)
        misuse("cannot write %s", settings.error_log);
    fprintf(log, "[CUDA][E] Returning %d from %s\n", error, function);
    if (own_file)
        fclose(log);
    errno = saved_errno;
    return error;
}

void fake_cuda_announce(const char *function)
{
    thread.announced = function;
}

bool is_announced(const char *function)
{
    size_t length = thread.announced ? strlen(thread.announced) : 0;
    if (!length || strncmp(function, thread.announced, length) != 0 ||
        (function[length] && function[length] != '_'))
        return false;
    thread.announced = NULL;
    return true;
}

static void pass_time(uint64_t ns)
{
    driver_lock();
    if (driver.state == RUNNING) {
        engine_advance();
        engine_spend(ns);
    } else {
        engine_skip(ns);
    }
    driver_unlock();
}

/* A thread gets the address, and so the obstacle, of one that has ended: they do not pile up. */
static struct obstacle *own_obstacle(void)
{
    struct kept_obstacle {
        struct obstacle obstacle;
        const struct thread *owner;
        struct kept_obstacle *next;
    };
    static _Atomic(struct kept_obstacle *) all;

    for (struct kept_obstacle *kept = all; kept; kept = kept->next)
        if (kept->owner == &thread)
            return &kept->obstacle;

    struct kept_obstacle *kept = zeroed(sizeof *kept);
    kept->owner = &thread;
    kept->next = all;
    while (!atomic_compare_exchange_weak(&all, &kept->next, kept))
        ;
    return &kept->obstacle;
}

struct call call_enter(const char *function, bool may_be_profilers)
{
    struct call call = {.saved_errno = errno};
    const void *caller = thread.caller;
    if (!thread.obstacle)
        thread.obstacle = own_obstacle();
    thread.obstacle->at_lock = true;
    driver_lock();
    thread.obstacle->at_lock = false;
    if (!thread.id)
        thread.id = ++driver.threads;
    thread.function = function;
    thread.profiler = may_be_profilers && (uintptr_t)caller >= driver.profiler_start &&
                      (uintptr_t)caller < driver.profiler_end;

    if (driver.state != RUNNING) {
        call.refusal =
            driver.state == ENDED ? CUDA_ERROR_DEINITIALIZED : CUDA_ERROR_NOT_INITIALIZED;
        return call;
    }
    engine_advance();
    if (thread.profiler && settings.watching)
        call.refusal = watch_profiler(function, caller);
    else if (!thread.profiler)
        driver.callers.count = 0;
    return call;
}

void call_leave(struct call *call)
{
    driver_unlock();
    /* Any real call may change errno, so a profiler that does not restore it is caught. Its
     * launch of a graph may stand in for the program's, though. */
    bool scrambles = thread.profiler && !strstr(thread.function, "cuGraphLaunch");
    errno = scrambles ? ENOTTY : call->saved_errno;
    thread.function = NULL;
}

static size_t live_objects(enum kind kind, bool profilers)
{
    size_t count = 0;
    EACH(struct object *, object, kind)
        count += object->profilers == profilers;
    return count;
}

static void write_log(void)
{
    FILE *log = fopen(settings.log, "w");
    if (!log)
        misuse("cannot write %s", settings.log);
    fprintf(log, "fallible %llu\n", (unsigned long long)driver.profiler_calls);
    for (size_t i = 0; i < driver.counts.count; i++)
        fprintf(log, "%s %llu\n", driver.counts.items[i].function,
                (unsigned long long)driver.counts.items[i].calls);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        fprintf(log, "live-%s %zu\n", kind_names[kind], live_objects(kind, true));
    fprintf(log, "peak-device-bytes %zu\npeak-host-bytes %zu\n", footprint_peak().device_bytes,
            footprint_peak().host_bytes);
    fclose(log);
}

static void check_for_leaks(void)
{
    bool failures = settings.fail_call || settings.fail_from || settings.fail_function;
    size_t graphs = live_objects(GRAPH, true) + live_objects(EXECUTABLE, true);
    if (!failures && graphs && !live_objects(EXECUTABLE, false))
        misuse("the profiler keeps %zu graphs, though the program destroyed its own", graphs);
}

/* As with the real driver, exit handlers registered before cuInit find it gone. */
static void shut_down(void)
{
    driver_lock();
    thread.function = "exit";
    if (driver.state == RUNNING) {
        check_for_leaks();
        if (settings.log)
            write_log();
    }
    driver.state = ENDED;
    shortcuts_allowed = false;
    driver_unlock();
}

static void check_before_fork(void)
{
    driver_lock();
    thread.function = "fork";
    if (driver.state == RUNNING)
        memory_check_fork();
    thread.function = NULL;
    driver_unlock();
}

/* A child cannot use the driver that its parent started. */
static void abandon_in_child(void)
{
    pthread_mutex_init(&driver.lock, NULL);
    driver.state = FORKED;
    shortcuts_allowed = false;
}

CUresult cuInit(unsigned flags)
{
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    driver_lock();
    if (driver.state == NEW) {
        dl_iterate_phdr(find_profiler, NULL);
        pthread_atfork(check_before_fork, NULL, abandon_in_child);
        atexit(shut_down);
        static const struct virtual_clock clock = {engine_now_ns, pass_time};
        if (virtual_clock_follow)
            virtual_clock_follow(&clock);
        driver.state = RUNNING;
        shortcuts_allowed = !settings.watching;
    }
    bool running = driver.state == RUNNING;
    driver_unlock();
    return running ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}
