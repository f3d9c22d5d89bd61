#include "backend/cpu/tasks.h"

#include "base/hash.h"
#include "core/live/record.h"
#include "core/live/session.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

static _Atomic uint64_t reset_ns;
static struct peak {
    _Atomic double gflops, gbps;
} cpu_peak, gpu_peak;

static uint32_t cpu_device(void)
{
    static _Atomic uint32_t known = UINT32_MAX;
    if (known == UINT32_MAX)
        known = kt_device_get(
            0, &(struct kt_device){.api = KT_API_CPU, .name = "CPU", .method = "program's timers"});
    return known;
}

static struct kt_kernel *kernel_of(const struct kt_task *task)
{
    struct kt_kernel_key key = {
        .api = KT_API_CPU,
        .device = cpu_device(),
        .symbol = task->name && task->name[0] ? task->name : "<unnamed>",
        .backend = task->backend && task->backend[0] ? task->backend : NULL,
    };
    char id[sizeof "0123456789abcdef"];

    if (key.backend) {
        snprintf(id, sizeof id, "%016" PRIx64,
                 kt_hash_text(key.symbol, kt_hash_text(key.backend, 0)));
        key.id = id;
    }
    return kt_kernel_get(&key);
}

static pthread_key_t thread_end;
static bool has_thread_end;

static void leave_lane(void *unused)
{
    (void)unused;
    kt_lane_owner_ended(cpu_device(), (uintptr_t)pthread_self());
}

static void watch_thread_ends(void)
{
    has_thread_end = pthread_key_create(&thread_end, leave_lane) == 0;
}

static uint64_t own_lane(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_thread_ends);
    if (has_thread_end && !pthread_getspecific(thread_end) &&
        pthread_setspecific(thread_end, &thread_end) == 0)
        kt_lane_owner_began(cpu_device(), (uintptr_t)pthread_self());
    return (uintptr_t)pthread_self();
}

void kt_task_record(const struct kt_task *task)
{
    struct kt_work work = {0};
    enum kt_level level = kt_work_read(&work, task->work);
    if ((task->start_ns && task->start_ns < reset_ns) || !kt_recording())
        return;

    struct kt_site site = kt_site_current();
    site.level = level;
    struct kt_shape *shape = kt_shape_get(kernel_of(task), &(struct kt_dims){0});
    struct kt_ticket ticket = kt_record_calls(kt_cell_get(shape, site), 1);
    kt_record_reading(ticket, &(struct kt_reading){.duration_ns = (double)task->duration_ns,
                                                   .weight = 1,
                                                   .start_ns = task->start_ns,
                                                   .lane_owner = task->start_ns ? own_lane() : 0});
    if (level != KT_LEVEL_UNDECLARED)
        kt_record_work(ticket, &work);
}

uint64_t kt_task_stop(uint64_t start_ns, const char *name, const struct ktrace_work *work)
{
    uint64_t now_ns = kt_now_ns();
    if (!start_ns || start_ns > now_ns) {
        kt_note("bad-timer", "A timer was stopped that had not been started. It is left out.");
        return 0;
    }
    kt_task_record(&(struct kt_task){name, NULL, start_ns, now_ns - start_ns, work});
    return now_ns - start_ns;
}

void kt_tasks_reset(void)
{
    reset_ns = kt_now_ns();
}

static void describe(struct kt_profile *profile)
{
    for (size_t i = 0; i < profile->device_count; i++) {
        struct kt_device *device = &profile->devices[i];
        bool is_cpu = device->api == KT_API_CPU;
        const struct peak *peak = is_cpu ? &cpu_peak : &gpu_peak;
        if (peak->gflops > 0 && (is_cpu || kt_settings()->peak_gflops <= 0))
            device->peak_gflops = peak->gflops;
        if (peak->gbps > 0 && (is_cpu || kt_settings()->peak_gbps <= 0))
            device->peak_gbps = peak->gbps;
    }
}

void kt_peak_set(bool of_gpus, double gflops, double gbps)
{
    static struct kt_source source = {.describe = describe};
    static atomic_bool added;
    struct peak *peak = of_gpus ? &gpu_peak : &cpu_peak;

    peak->gflops = kt_checked_amount(gflops);
    peak->gbps = kt_checked_amount(gbps);
    if (!atomic_exchange(&added, true))
        kt_session_add_source(&source);
}
