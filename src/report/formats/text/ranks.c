/* The processes of a merge, and how each kernel is spread over them. */
#include "report/derive.h"
#include "report/formats/text/sections.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RANKS = 16 };

static int compare_ranks(const void *left, const void *right)
{
    const struct kt_rank *a = *(const struct kt_rank *const *)left;
    const struct kt_rank *b = *(const struct kt_rank *const *)right;
    int order = kt_descending(a->gpu_ns, b->gpu_ns);
    return order ? order : (a > b) - (a < b);
}

static void add_rank(struct kt_table *table, const struct kt_rank *rank, double mean_ns)
{
    kt_table_add(table, rank->host ? rank->host : "-", 0, "%s\t%s\t%sx\t%s\t%s\t%s\t%s\t%s",
                 kt_rank_label(rank).text, kt_duration(rank->gpu_ns).text,
                 kt_decimal(rank->gpu_ns / mean_ns).text,
                 rank->collective_ns > 0 ? kt_duration(rank->collective_ns).text : "",
                 kt_count(rank->calls).text, kt_duration(rank->wall_ns).text,
                 kt_duration(rank->wait_ns).text, rank->finished ? "" : "unfinished");
}

static bool put_processes(const struct kt_profile *profile, const struct kt_text_page *page)
{
    struct kt_table table = {
        "<Process\tGPU time\tOf mean\tCollectives\t??Calls\t?Wall\t?Waiting\t<\tHost"};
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
    return kt_table_put(&table, "Ranks, the most GPU time first", page);
}

/* A rank that did not run the kernel counts as zero. One that ran it with no reading is not in the
 * spread either, and then the row's total is the larger. */
static void add_spread(struct kt_table *table, const struct kt_view *view, size_t index)
{
    const struct kt_row *row = &view->rows[index];
    const struct kt_spread *spread = &row->kernel->spread;
    double ranks = (double)view->profile->rank_count, mean_ns = row->stats.total_ns / ranks;
    bool is_missing = spread->totals.weight < ranks &&
                      row->stats.total_ns < spread->totals.weight * spread->totals.mean + ranks;

    kt_table_add(table, row->name, 0, "%zu\t%s\t%s\t%s\t%s\t%sx\t%s", index + 1,
                 kt_count((uint64_t)spread->totals.weight).text,
                 kt_duration(is_missing ? 0 : spread->min_ns).text, kt_duration(mean_ns).text,
                 kt_duration(spread->max_ns).text, kt_decimal(spread->max_ns / mean_ns).text,
                 kt_rank_label(&view->profile->ranks[spread->slowest]).text);
}

struct excess {
    size_t row;
    double ns; /* Of the slowest rank, over the mean. */
};

static int compare_excesses(const void *left, const void *right)
{
    const struct excess *a = left, *b = right;
    int order = kt_descending(a->ns, b->ns);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static bool put_spreads(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    struct kt_table table = {"#\t??Ranks\t??Min\t?Mean\tMax\tMax/mean\t<Slowest\tKernel"};
    struct excess *excesses = calloc(view->gpu_row_count + 1, sizeof *excesses);
    size_t count = 0;
    if (!excesses)
        return false;

    for (size_t i = 0; i < view->gpu_row_count; i++) {
        const struct kt_spread *spread = &view->rows[i].kernel->spread;
        double mean_ns = view->rows[i].stats.total_ns / (double)view->profile->rank_count;
        if (spread->totals.weight > 0)
            excesses[count++] = (struct excess){i, round(spread->max_ns - mean_ns)};
    }
    qsort(excesses, count, sizeof *excesses, compare_excesses);
    for (size_t i = 0; i < kt_least(count, most); i++)
        add_spread(&table, view, excesses[i].row);
    free(excesses);
    return kt_table_put(&table, "Each kernel's total over the ranks, the most uneven first", page);
}

bool kt_put_ranks(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    return !view->profile->rank_count ||
           (put_processes(view->profile, page) && put_spreads(view, most, page));
}
