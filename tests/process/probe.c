#include "probe.h"

#include "core/live/lock.h"
#include "core/live/record.h"
#include "core/live/session.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t driver = PTHREAD_MUTEX_INITIALIZER;
static struct kt_ticket in_flight[4096];
static size_t in_flight_count;
static atomic_bool torn_down, runs_forever;

static void read_all(void)
{
    while (in_flight_count)
        kt_record_reading(in_flight[--in_flight_count],
                          &(struct kt_reading){1000, 1, .start_ns = kt_now_ns()});
}

static void collect(uint64_t deadline_ns)
{
    if (torn_down)
        abort();
    while (runs_forever && kt_now_ns() < deadline_ns)
        usleep(1000);
    pthread_mutex_lock(&driver);
    if (!runs_forever)
        read_all();
    pthread_mutex_unlock(&driver);
}

static void lock_driver(void)
{
    pthread_mutex_lock(&driver);
}

static void unlock_driver(void)
{
    pthread_mutex_unlock(&driver);
}

static void register_backend(void)
{
    static struct kt_source source = {collect};
    kt_session_add_source(&source);
    pthread_atfork(lock_driver, unlock_driver, unlock_driver);
}

KT_EXPORT void probe_launch(const char *name, bool on_cuda)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enum kt_api api = on_cuda ? KT_API_CUDA : KT_API_VULKAN;

    pthread_once(&once, register_backend);
    if (!kt_recording())
        return;
    uint32_t device = kt_device_get(0, &(struct kt_device){api, "probe"});
    struct kt_kernel *kernel =
        kt_kernel_get(&(struct kt_kernel_key){api, KT_KIND_KERNEL, device, name});
    struct kt_shape *shape = kt_shape_get(kernel, &(struct kt_dims){{1, 1, 1}, {1, 1, 1}});

    lock_driver();
    if (in_flight_count == KT_LENGTH(in_flight))
        read_all();
    in_flight[in_flight_count++] = kt_record_calls(kt_cell_get(shape, (struct kt_site){0}), 1);
    unlock_driver();
}

KT_EXPORT void probe_tear_down(void)
{
    torn_down = true;
}

KT_EXPORT void probe_run_forever(void)
{
    runs_forever = true;
}

KT_EXPORT void probe_lock(enum probe_lock lock)
{
    (lock == PROBE_CORE_LOCK ? kt_core_lock : lock_driver)();
}

KT_EXPORT void probe_unlock(enum probe_lock lock)
{
    (lock == PROBE_CORE_LOCK ? kt_core_unlock : unlock_driver)();
}
