/* The functions of ktrace.h. */
#define KTRACE_BUILDING_LIBRARY
#include "ktrace.h"

#include "backend/attribution/control.h"
#include "backend/cpu/tasks.h"
#include "interpose/process/start.h"
#include "output/requests.h"
#include "output/writer_thread.h"

static _Atomic uint32_t log_period = 60;
static _Atomic uint64_t calls_to_log;

int ktrace_api_version(void)
{
    return KTRACE_API_VERSION;
}

void ktrace_enable(void)
{
    kt_control_enable(true);
}

void ktrace_disable(void)
{
    kt_control_enable(false);
}

int ktrace_is_enabled(void)
{
    KT_KEEP_ERRNO;
    return kt_control_is_enabled();
}

void ktrace_reset(void)
{
    KT_KEEP_ERRNO;
    kt_tasks_reset();
    kt_control_reset();
}

size_t ktrace_snapshot(struct ktrace_row *rows, size_t capacity, size_t row_bytes)
{
    KT_KEEP_ERRNO;
    if (!kt_writer_is_needed())
        return 0;
    kt_process_set_up();
    return kt_request_rows(rows, capacity, row_bytes);
}

int ktrace_write_report(const char *path)
{
    KT_KEEP_ERRNO;
    kt_process_set_up();
    return kt_request_report(path);
}

void ktrace_log(void)
{
    KT_KEEP_ERRNO;
    kt_process_set_up();
    kt_request_table();
}

void ktrace_log_periodically(void)
{
    uint32_t period = log_period;
    if (!period || ++calls_to_log % period == 0)
        ktrace_log();
}

void ktrace_set_log_period(uint32_t calls)
{
    log_period = calls;
    calls_to_log = 0;
}

uint64_t ktrace_timer_start(void)
{
    return kt_now_ns();
}

uint64_t ktrace_timer_stop(uint64_t timer, const char *name, const struct ktrace_work *work)
{
    KT_KEEP_ERRNO;
    kt_process_enable_stacks();
    return kt_task_stop(timer, name, work);
}

void ktrace_record(const char *name, const char *backend, uint64_t duration_ns,
                   const struct ktrace_work *work)
{
    KT_KEEP_ERRNO;
    kt_process_enable_stacks();
    kt_task_record(&(struct kt_task){name, backend, .duration_ns = duration_ns, .work = work});
}

void ktrace_push(const char *name)
{
    KT_KEEP_ERRNO;
    kt_range_push(KT_DOMAIN_API, name);
}

void ktrace_pop(void)
{
    KT_KEEP_ERRNO;
    kt_range_pop(KT_DOMAIN_API);
}

void ktrace_tag(const char *name)
{
    KT_KEEP_ERRNO;
    kt_ranges_tag(name);
}

void ktrace_frame(void)
{
    KT_KEEP_ERRNO;
    kt_control_end_frame();
}

void ktrace_declare_work(const struct ktrace_work *work)
{
    KT_KEEP_ERRNO;
    kt_site_declare_work(work);
}

void ktrace_set_peak(enum ktrace_processor processor, double gflops, double gbps)
{
    if (processor == KTRACE_CPU || processor == KTRACE_GPU)
        kt_peak_set(processor == KTRACE_GPU, gflops, gbps);
}
