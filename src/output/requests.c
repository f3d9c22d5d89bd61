#include "output/requests.h"

#include "base/message.h"
#include "core/live/session.h"
#include "output/publish.h"
#include "output/worker.h"
#include "output/writer_thread.h"

#define KTRACE_BUILDING_LIBRARY
#include "ktrace.h"

#include <stdlib.h>
#include <string.h>

static bool collect_and_run(void (*job)(void *), void *argument)
{
    kt_publish_prepare();
    if (kt_writer_may_collect())
        kt_session_collect(0);
    if (kt_worker_run(job, argument))
        return true;
    kt_warn("cannot start a thread to make the report that the program asked for");
    return false;
}

/* Cuts between UTF-8 characters. The field starts as all zeros. */
static void copy_cut(char *field, size_t field_bytes, const char *text)
{
    size_t bytes = strnlen(text, field_bytes - 1);
    while (bytes && (text[bytes] & 0xc0) == 0x80)
        bytes--;
    memcpy(field, text, bytes);
}

static struct ktrace_row public_row(const struct kt_kernel_row *kernel)
{
    const struct kt_stats *stats = &kernel->stats;
    struct kt_work work = {0};

    for (size_t i = 0; i < kernel->site_count; i++)
        kt_work_add(&work, &kernel->sites[i].work);
    struct ktrace_row row = {
        .device = kernel->device,
        .processor = kt_apis[kernel->api].on_gpu ? KTRACE_GPU : KTRACE_CPU,
        .calls = stats->calls,
        .timed = stats->timed,
        .total_ns = stats->total_ns,
        .mean_ns = kt_stats_mean_ns(stats),
        .min_ns = (double)stats->min_ns,
        .max_ns = (double)stats->max_ns,
        .first_ns = (double)stats->first_ns,
        .last_ns = (double)stats->last_ns,
        .p50_ns = kt_stats_quantile_ns(stats, 0.5),
        .p90_ns = kt_stats_quantile_ns(stats, 0.9),
        .p99_ns = kt_stats_quantile_ns(stats, 0.99),
        .elements = work.elements,
        .flops = work.flops,
        .bytes = work.bytes,
        .cache_misses = work.cache_misses,
    };
    copy_cut(row.name, sizeof row.name, kernel->name);
    copy_cut(row.backend, sizeof row.backend,
             kernel->backend ? kernel->backend : kt_row_api(kernel));
    return row;
}

static int largest_first(const void *left, const void *right)
{
    const struct kt_kernel_row *a = left, *b = right;
    if (a->stats.total_ns != b->stats.total_ns)
        return a->stats.total_ns > b->stats.total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void snapshot_job(void *profile)
{
    kt_publish_snapshot(profile);
}

size_t kt_request_rows(void *rows, size_t capacity, size_t row_bytes)
{
    struct kt_profile profile = {0};
    collect_and_run(snapshot_job, &profile);

    size_t count = profile.kernel_count;
    if (count)
        qsort(profile.kernels, count, sizeof *profile.kernels, largest_first);
    for (size_t i = 0; rows && i < count && i < capacity; i++) {
        /* The caller's header may be older or newer than this one. */
        struct ktrace_row row = public_row(&profile.kernels[i]);
        char *slot = memset((char *)rows + i * row_bytes, 0, row_bytes);
        memcpy(slot, &row, row_bytes < sizeof row ? row_bytes : sizeof row);
    }
    kt_profile_free(&profile);
    return count;
}

struct save {
    const char *path;
    int error;
};

static void save_job(void *argument)
{
    struct save *save = argument;
    save->error = save->path ? kt_publish_files_as(save->path) : kt_publish_files(false);
}

int kt_request_report(const char *path)
{
    struct save save = {path};
    return collect_and_run(save_job, &save) ? save.error : EAGAIN;
}

static void log_job(void *unused)
{
    (void)unused;
    kt_publish_table();
}

void kt_request_table(void)
{
    collect_and_run(log_job, NULL);
}
