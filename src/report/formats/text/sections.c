/* Frames, declared work and ranks. */
#include "report/formats/text/sections.h"

#include "report/derive.h"
#include "report/formats/overview.h"
#include "report/formats/text/layout.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 20, MOST_RANKS = 16 };

bool kt_put_frames(const struct kt_view *view, FILE *out)
{
    struct kt_table table = {"#\tTime\tCalls\tKernel"};
    double frames = (double)view->profile->frames.calls;

    for (size_t i = 0; frames > 0 && i < kt_rows_to_list(view, USUAL_ROWS); i++) {
        const struct kt_row *row = &view->rows[i];
        double ns = row->has_total ? row->stats.total_ns / frames : NAN;
        kt_table_add(&table, row->name, 0, "%zu\t%s\t%s", i + 1,
                     kt_total_figure(ns, row->estimated).text,
                     kt_scaled((double)row->stats.calls / frames).text);
    }
    return kt_table_put(&table, "Per frame", out);
}

static struct kt_figure unless_unknown(double value, struct kt_figure figure)
{
    return isnan(value) ? (struct kt_figure){0} : figure;
}

static void add_rates(struct kt_table *table, const char *name, const char *api,
                      enum kt_level level, struct kt_rates rates)
{
    if (!rates.calls)
        return;
    kt_table_add(table, name, 0, "%s\t%s\t%s\t%s\t%s%s\t%s\t%s\t%s\t%.12s\t%s",
                 kt_count(rates.calls).text,
                 kt_duration(rates.total_ns > 0 ? rates.total_ns : NAN).text,
                 kt_scaled(rates.elements_per_s).text, kt_decimal(rates.gflops).text,
                 rates.bytes_assumed ? "*" : "", kt_decimal(rates.gbps).text,
                 kt_decimal(rates.intensity).text,
                 unless_unknown(rates.efficiency, kt_percent(rates.efficiency)).text,
                 rates.work.cache_misses > 0 ? kt_scaled(rates.work.cache_misses).text : "",
                 kt_plain_cell(api).text,
                 level == KT_EVERY_LEVEL   ? "all"
                 : level == KT_LEVEL_WHOLE ? ""
                                           : kt_level_names[level]);
}

#define WORK_TITLES \
    "Calls\tTotal\tElements/s\tGFLOP/s\tGB/s\tFLOP/B\tOf peak\tMisses\t<On\t<Level\t"

static bool put_kernel_work(const struct kt_view *view, bool *bytes_assumed, FILE *out)
{
    struct kt_table table = {WORK_TITLES "Name"};

    for (const struct kt_row *row = view->rows; row < view->rows + view->row_count; row++) {
        size_t rows_before = table.row_count;
        for (enum kt_level level = KT_LEVEL_WHOLE; level <= KT_EVERY_LEVEL; level++) {
            struct kt_rates rates = kt_kernel_rates(view->profile, row->kernel, level);
            *bytes_assumed |= rates.bytes_assumed;
            if (level < KT_EVERY_LEVEL || table.row_count > rows_before + 1)
                add_rates(&table, row->name, kt_row_api(row->kernel), level, rates);
        }
    }
    return kt_table_put(&table, "Declared work", out);
}

bool kt_put_work(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    struct kt_table table = {WORK_TITLES "Device"};
    bool bytes_assumed = false;
    if (!put_kernel_work(view, &bytes_assumed, out))
        return false;

    for (uint32_t i = 0; i < profile->device_count; i++)
        for (enum kt_level level = KT_LEVEL_MACRO; level < KT_LEVEL_COUNT; level++)
            add_rates(&table, profile->devices[i].name, kt_device_api(&profile->devices[i]), level,
                      kt_device_rates(profile, i, level));
    bool written = kt_table_put(&table, "Declared work by tile level", out);
    if (bytes_assumed)
        fputs("(* takes an element as 4 bytes where no bytes were declared)\n", out);
    return written;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct kt_rank *a = *(const struct kt_rank *const *)left;
    const struct kt_rank *b = *(const struct kt_rank *const *)right;
    int order = kt_descending(a->gpu_ns, b->gpu_ns);
    return order ? order : (a > b) - (a < b);
}

static void add_rank(struct kt_table *table, const struct kt_rank *rank, double mean_ns)
{
    kt_table_add(table, rank->host ? rank->host : "-", 0, "%s\t%s\t%sx\t%s\t%s\t%s\t%s",
                 kt_rank_label(rank).text, kt_duration(rank->gpu_ns).text,
                 kt_decimal(rank->gpu_ns / mean_ns).text, kt_count(rank->calls).text,
                 kt_duration(rank->wall_ns).text, kt_duration(rank->wait_ns).text,
                 rank->finished ? "" : "unfinished");
}

static bool put_processes(const struct kt_profile *profile, FILE *out)
{
    struct kt_table table = {"<Process\tGPU time\tOf mean\tCalls\tWall\tWaiting\t<\tHost"};
    size_t count = profile->rank_count;
    const struct kt_rank **ranks = calloc(count, sizeof *ranks);
    double total_ns = 0;
    if (!ranks)
        return false;

    for (size_t i = 0; i < count; i++) {
        ranks[i] = &profile->ranks[i];
        total_ns += ranks[i]->gpu_ns;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    struct kt_figure rest = kt_figure("(%s more)", kt_count(count - MOST_RANKS).text);
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_RANKS / 2 || count - i <= MOST_RANKS / 2)
            add_rank(&table, ranks[i], total_ns / (double)count);
        else if (i == MOST_RANKS / 2)
            kt_table_add(&table, rest.text, 0, "...");
    }
    free(ranks);
    return kt_table_put(&table, "Ranks, the slowest first", out);
}

static bool put_spreads(const struct kt_view *view, FILE *out)
{
    struct kt_table table = {"#\tRanks\tMin\tMean\tMax\tMax/mean\t<Slowest\tKernel"};

    for (size_t i = 0; i < kt_rows_to_list(view, USUAL_ROWS); i++) {
        const struct kt_spread *spread = &view->rows[i].kernel->spread;
        if (spread->totals.weight > 0)
            kt_table_add(&table, view->rows[i].name, 0, "%zu\t%s\t%s\t%s\t%s\t%sx\t%s", i + 1,
                         kt_count((uint64_t)spread->totals.weight).text,
                         kt_duration(spread->min_ns).text, kt_duration(spread->totals.mean).text,
                         kt_duration(spread->max_ns).text,
                         kt_decimal(spread->max_ns / spread->totals.mean).text,
                         kt_rank_label(&view->profile->ranks[spread->slowest]).text);
    }
    return kt_table_put(&table, "Each kernel's total over the ranks", out);
}

bool kt_put_ranks(const struct kt_view *view, FILE *out)
{
    return !view->profile->rank_count ||
           (put_processes(view->profile, out) && put_spreads(view, out));
}
