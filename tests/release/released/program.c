/* A user's program, in C or C++, that calls every released function and prints what it is told. */
#include <inttypes.h>
#include <ktrace.h>
#include <stdio.h>

static void record_tasks(void)
{
    const struct ktrace_work work = {10, 20, 30, 40, KTRACE_MIDI};

    ktrace_record("forgotten", NULL, 1, NULL);
    ktrace_reset();
    ktrace_disable();
    printf("paused %d\n", !ktrace_is_enabled());
    ktrace_record("unseen", NULL, 1, NULL);
    ktrace_enable();
    printf("enabled %d\n", ktrace_is_enabled());

    ktrace_set_peak(KTRACE_CPU, 100, 200);
    ktrace_declare_work(&work);
    ktrace_declare_work(NULL);
#ifdef __cplusplus
    ktrace::scope step("step");
#else
    ktrace_push("step");
#endif
    ktrace_tag("tile");
    ktrace_record("fft", "avx2", 30, &work);
    ktrace_record("fft", "avx2", 10, &work);
    ktrace_record("fft", "avx2", 50, &work);
    ktrace_record("fft", "avx2", 30, &work);
    ktrace_tag(NULL);
#ifndef __cplusplus
    ktrace_pop();
#endif
}

static void print_rows(void)
{
    /* The second shows a write past the size that this program's header gave. */
    static struct ktrace_row rows[2];
    const struct ktrace_row *row = rows;

    rows[1].name[0] = 'x';
    printf("rows %zu\n", ktrace_snapshot(rows, 1, sizeof *rows));
    printf("row %s %s %" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 "\n", row->name, row->backend,
           row->device, row->processor, row->calls, row->timed);
    printf("times %g %g %g %g %g %g %g %g %g\n", row->total_ns, row->mean_ns, row->min_ns,
           row->max_ns, row->first_ns, row->last_ns, row->p50_ns, row->p90_ns, row->p99_ns);
    printf("work %g %g %g %g\n", row->elements, row->flops, row->bytes, row->cache_misses);
    printf("next %s\n", rows[1].name);
}

int main(void)
{
    printf("loaded %d\n", ktrace_api_version() >= 1);
    printf("workgroups %" PRIu64 "\n", ktrace_workgroups(65, 64));
    record_tasks();
    print_rows();

    ktrace_log();
    ktrace_set_log_period(2);
    ktrace_log_periodically();
    ktrace_log_periodically();
    ktrace_frame();
    printf("wrote %d\n", ktrace_write_report("asked.json"));
    printf("timer %" PRIu64 "\n", ktrace_timer_stop(ktrace_timer_start(), "timed", NULL));
    return 0;
}
