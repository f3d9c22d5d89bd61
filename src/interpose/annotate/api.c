/* The functions of ktrace.h. */
#define KTRACE_BUILDING_LIBRARY
#include "ktrace.h"

#include "backend/attribution/ranges.h"
#include "backend/attribution/site.h"
#include "backend/cpu/tasks.h"
#include "core/live/record.h"
#include "core/live/session.h"
#include "core/model/notes.h"
#include "output/requests.h"

#include <stdlib.h>
#include <string.h>

/* Far above any real amount, and far enough below the largest double that no sum overflows. */
#define MOST_WORK 1e100

static _Atomic uint32_t log_period = 60;
static _Atomic uint64_t calls_to_log;

int ktrace_api_version(void)
{
    return KTRACE_API_VERSION;
}

void ktrace_enable(void)
{
    kt_focus_enable(true);
}

void ktrace_disable(void)
{
    kt_focus_enable(false);
}

int ktrace_is_enabled(void)
{
    KT_KEEP_ERRNO;
    return kt_focus_enabled();
}

void ktrace_reset(void)
{
    KT_KEEP_ERRNO;
    kt_spans_reset();
    kt_session_reset();
    kt_ranges_reset();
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
        .processor = kernel->api == KT_API_CPU ? KTRACE_CPU : KTRACE_GPU,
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
             kernel->backend ? kernel->backend : kt_api_names[kernel->api]);
    return row;
}

static int largest_first(const void *left, const void *right)
{
    const struct kt_kernel_row *a = left, *b = right;
    if (a->stats.total_ns != b->stats.total_ns)
        return a->stats.total_ns > b->stats.total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

size_t ktrace_snapshot(struct ktrace_row *rows, size_t capacity, size_t row_bytes)
{
    KT_KEEP_ERRNO;
    struct kt_profile profile;
    if (!kt_session_has_calls() || !kt_writer_snapshot(&profile))
        return 0;

    size_t count = profile.kernel_count;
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

int ktrace_write_report(const char *path)
{
    KT_KEEP_ERRNO;
    return kt_writer_save(path);
}

void ktrace_log(void)
{
    KT_KEEP_ERRNO;
    kt_writer_log();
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

static void note_bad_work(void)
{
    kt_note("bad-work", "The program declared an amount or a peak that is negative, not finite or "
                        "above 1e100, or an unknown tile level. It counts as not given.");
}

static double checked(double amount)
{
    if (amount >= 0 && amount <= MOST_WORK)
        return amount;
    note_bad_work();
    return 0;
}

static enum kt_level read_work(struct kt_work *work, const struct ktrace_work *given)
{
    if (!given)
        return KT_LEVEL_UNDECLARED;
    *work = (struct kt_work){checked(given->elements), checked(given->flops), checked(given->bytes),
                             checked(given->cache_misses)};
    if (given->level >= KTRACE_WHOLE && given->level <= KTRACE_MICRO)
        return KT_LEVEL_WHOLE + given->level;
    note_bad_work();
    return KT_LEVEL_WHOLE;
}

static void record(struct kt_span span, const struct ktrace_work *work)
{
    KT_KEEP_ERRNO;
    span.level = read_work(&span.work, work);
    kt_span_record(&span);
}

uint64_t ktrace_timer_start(void)
{
    return kt_now_ns();
}

uint64_t ktrace_timer_stop(uint64_t timer, const char *name, const struct ktrace_work *work)
{
    uint64_t now_ns = kt_now_ns();
    if (!timer || timer > now_ns) {
        kt_note("bad-timer", "A timer was stopped that had not been started. It is left out.");
        return 0;
    }
    record((struct kt_span){.name = name, .start_ns = timer, .duration_ns = now_ns - timer}, work);
    return now_ns - timer;
}

void ktrace_record(const char *name, const char *backend, uint64_t duration_ns,
                   const struct ktrace_work *work)
{
    record((struct kt_span){.name = name, .backend = backend, .duration_ns = duration_ns}, work);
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
    kt_record_frame();
}

void ktrace_declare_work(const struct ktrace_work *work)
{
    KT_KEEP_ERRNO;
    struct kt_work amounts = {0};
    /* A launch that is left out takes nothing, so its work would go to a later one. */
    kt_site_declare_work(&amounts, read_work(&amounts, kt_focus_enabled() ? work : NULL));
}

void ktrace_set_peak(enum ktrace_processor processor, double gflops, double gbps)
{
    if (processor == KTRACE_CPU || processor == KTRACE_GPU)
        kt_peak_set(processor == KTRACE_GPU, checked(gflops), checked(gbps));
}
