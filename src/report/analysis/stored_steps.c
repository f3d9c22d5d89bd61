#include "report/analysis/stored_steps.h"

#include "core/model/scope_name.h"
#include "report/derive.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_STEPS = 5,
    MOST_DIFFERENT_COUNTS = 1024, /* A run with more has no one loop. */
    DEEPEST_STEP_SCOPE = 8,
};

/* Of the GPU's time, what the steps must hold. The rest is taken for set-up and tuning. */
#define LEAST_SHARE_IN_STEPS 0.85
/* How far a row may be from a multiple of the steps, if by no more than one step's calls. */
#define MOST_STRAY_CALLS 0.02
/* Rows with fewer calls than a loop's may be an outer loop or only set-up. These are their number
 * against the loop's rows: where they are surely the former, and where they might be. */
#define SURE_OUTER_ROWS 0.15
#define POSSIBLE_OUTER_ROWS 0.05

/* How well a number of steps explains the calls of the GPU's rows. */
struct fit {
    uint64_t steps;
    size_t rows;
    size_t exact_rows, once_rows; /* Whose calls are a multiple of the steps, and equal to them. */
    double total_ns, exact_ns;
};

static bool on_gpu(const struct kt_kernel_row *row)
{
    return kt_apis[row->api].on_gpu && row->stats.calls;
}

static struct kt_in_steps part_by_counts(const struct kt_kernel_row *row, uint64_t steps)
{
    uint64_t calls = row->stats.calls, each = (calls + steps / 2) / steps, even = each * steps;
    uint64_t stray = calls > even ? calls - even : even - calls;
    struct kt_in_steps part = {0};

    if (stray <= each && (double)stray <= MOST_STRAY_CALLS * (double)calls) {
        part.calls = even < calls ? even : calls;
        part.total_ns = round(row->stats.total_ns * ((double)part.calls / (double)calls));
        return part;
    }
    /* Set-up often runs the loop's kernels, at other sizes. */
    for (size_t i = 0; i < row->shape_count; i++) {
        if (row->shapes[i].stats.calls % steps == 0) {
            part.calls += row->shapes[i].stats.calls;
            part.total_ns += row->shapes[i].stats.total_ns;
        }
    }
    return part;
}

static struct fit fit_of(const struct kt_profile *profile, uint64_t steps)
{
    struct fit fit = {steps};

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        if (!on_gpu(row))
            continue;
        bool is_exact = row->stats.calls % steps == 0;
        fit.rows++;
        fit.exact_rows += is_exact;
        fit.once_rows += row->stats.calls == steps;
        fit.exact_ns += is_exact ? row->stats.total_ns : 0;
        fit.total_ns += part_by_counts(row, steps).total_ns;
    }
    return fit;
}

/* One kernel alone shows nothing: its calls may be one in each step, or a hundred. */
static bool is_clear(const struct fit *fit, double work_ns)
{
    return fit->exact_rows >= 2 && fit->total_ns >= LEAST_SHARE_IN_STEPS * work_ns &&
           (2 * fit->exact_rows >= fit->rows || 2 * fit->exact_ns >= work_ns);
}

static int largest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* Some kernel runs once in a step, so the steps are among the rows' calls. */
static size_t list_candidates(const struct kt_profile *profile, uint64_t *counts)
{
    size_t count = 0, kept = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        if (on_gpu(&profile->kernels[i]) && profile->kernels[i].stats.calls >= LEAST_STEPS)
            counts[count++] = profile->kernels[i].stats.calls;
    qsort(counts, count, sizeof *counts, largest_first);
    for (size_t i = 0; i < count; i++)
        if (!kept || counts[i] != counts[kept - 1])
            counts[kept++] = counts[i];
    return kept <= MOST_DIFFERENT_COUNTS ? kept : 0;
}

/* The outermost loop that the counts show, since the layers of a network repeat too. 0 for none. */
static uint64_t choose_among(const struct kt_profile *profile, const uint64_t *counts, size_t count)
{
    double work_ns = kt_profile_work_ns(profile);
    struct fit best = {0};
    bool in_doubt = false;

    for (size_t i = 0; work_ns > 0 && i < count; i++) {
        struct fit fit = fit_of(profile, counts[i]);
        if (!is_clear(&fit, work_ns))
            continue;
        bool is_better = fit.exact_rows > best.exact_rows;
        if (best.steps && best.steps % fit.steps == 0) {
            double outer_rows = (double)fit.once_rows / (double)best.exact_rows;
            is_better = fit.once_rows >= 2 && outer_rows >= SURE_OUTER_ROWS;
            in_doubt |= outer_rows >= POSSIBLE_OUTER_ROWS;
        }
        if (is_better) {
            best = fit;
            in_doubt = false;
        }
    }
    return in_doubt ? 0 : best.steps;
}

static bool count_steps(const struct kt_profile *profile, uint64_t *steps)
{
    uint64_t *counts = calloc(profile->kernel_count + 1, sizeof *counts);
    if (!counts)
        return false;
    *steps = choose_among(profile, counts, list_candidates(profile, counts));
    free(counts);
    return true;
}

/* The rows' parts must have been set. */
static void set_steps(struct kt_profile *profile, enum kt_step_source source, uint64_t count)
{
    struct kt_steps *steps = &profile->steps;
    bool has_start_up = false;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        if (!on_gpu(row))
            continue;
        double launched = 1 - (double)row->stats.grouped / (double)row->stats.calls;
        steps->gpu_ns += row->in_steps.total_ns;
        steps->launches += round((double)row->in_steps.calls * launched);
        has_start_up |= row->in_steps.calls < row->stats.calls;
    }
    steps->source = source;
    steps->derived = true;
    steps->count = steps->measured = count;
    steps->gpu_ns /= (double)count;
    steps->launches /= (double)count;
    /* Nothing stored tells how much of the wall time went to loading and compiling. */
    steps->wall_ns = has_start_up ? 0 : profile->host.wall_ns / (double)count;
}

static void set_by_counts(struct kt_profile *profile, enum kt_step_source source, uint64_t count)
{
    struct fit fit = fit_of(profile, count);
    bool is_regular = is_clear(&fit, kt_profile_work_ns(profile));

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        row->in_steps = is_regular && on_gpu(row)
                            ? part_by_counts(row, count)
                            : (struct kt_in_steps){row->stats.calls, row->stats.total_ns};
    }
    set_steps(profile, source, count);
}

/* Scopes such as "step 17", which share a parent and a pattern. */
struct series {
    uint32_t parent;
    struct kt_scope_name pattern;
    uint64_t entries;
    bool is_folded;
};

static bool pattern_of(const struct kt_node *node, struct kt_scope_name *pattern)
{
    return kt_scope_pattern(pattern, node->name, kt_scope_name_bytes(node->name)) || node->folded;
}

static bool is_member(const struct series *series, const struct kt_node *node)
{
    struct kt_scope_name pattern;
    return node->parent == series->parent && pattern_of(node, &pattern) &&
           strcmp(pattern.text, series->pattern.text) == 0;
}

/* A scope that is opened again, as "layer 3" is, is no step. */
static bool holds_the_steps(const struct kt_tree *scopes, const struct kt_node_total *totals,
                            struct series *series)
{
    double total_ns = 0, entries = 0;

    for (size_t i = series->parent + 1; i < scopes->count; i++) {
        const struct kt_node *node = &scopes->nodes[i];
        if (!is_member(series, node))
            continue;
        if (node->entries > 1 && !node->folded)
            return false;
        total_ns += totals[i].total_ns;
        entries += (double)node->entries;
        series->is_folded |= node->folded;
    }
    if (entries < LEAST_STEPS || entries > (double)totals->calls ||
        total_ns < LEAST_SHARE_IN_STEPS * totals->total_ns)
        return false;
    series->entries = (uint64_t)entries;
    return true;
}

/* Follows the largest scopes down from the root. Leaves `entries` 0 when there is no series. */
static bool find_series(const struct kt_profile *profile, struct series *series)
{
    const struct kt_tree *scopes = &profile->scopes;
    struct kt_node_total *totals = kt_tree_totals(profile, scopes);
    uint32_t parent = 0;
    if (!totals)
        return false;

    for (int depth = 0; depth < DEEPEST_STEP_SCOPE; depth++) {
        uint32_t largest = 0;
        for (uint32_t i = parent + 1; i < scopes->count; i++)
            if (scopes->nodes[i].parent == parent &&
                totals[i].total_ns > (largest ? totals[largest].total_ns : 0))
                largest = i;
        *series = (struct series){parent};
        if (!largest || (pattern_of(&scopes->nodes[largest], &series->pattern) &&
                         holds_the_steps(scopes, totals, series)))
            break;
        parent = largest;
    }
    free(totals);
    return true;
}

static bool set_by_series(struct kt_profile *profile, const struct series *series)
{
    const struct kt_tree *scopes = &profile->scopes;
    bool *is_inside = calloc(scopes->count, sizeof *is_inside);
    bool has_memory = is_inside && kt_copy_text(&profile->steps.marker, series->pattern.text);

    for (size_t i = 1; has_memory && i < scopes->count; i++)
        is_inside[i] = is_inside[scopes->nodes[i].parent] || is_member(series, &scopes->nodes[i]);
    for (size_t i = 0; has_memory && i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        for (const struct kt_site_row *site = row->sites; site < row->sites + row->site_count;
             site++) {
            row->in_steps.calls += is_inside[site->site.scope] ? site->calls : 0;
            row->in_steps.total_ns += is_inside[site->site.scope] ? site->total_ns : 0;
        }
    }
    if (has_memory)
        set_steps(profile, KT_STEPS_SCOPE, series->entries);
    free(is_inside);
    return has_memory;
}

bool kt_derive_steps(struct kt_profile *profile)
{
    struct series series;
    uint64_t counted;

    for (size_t i = 0; i < profile->kernel_count; i++)
        profile->kernels[i].in_steps = (struct kt_in_steps){0};
    if (kt_profile_work_ns(profile) <= 0)
        return true;
    if (profile->frames.calls >= LEAST_STEPS) {
        set_by_counts(profile, KT_STEPS_FRAME, profile->frames.calls);
        return true;
    }
    if (!find_series(profile, &series) || !count_steps(profile, &counted))
        return false;

    /* Once folded, the layers of many steps look like steps themselves. */
    bool is_inner_loop =
        series.is_folded && counted && counted < series.entries && series.entries % counted == 0;
    if (series.entries && !is_inner_loop)
        return set_by_series(profile, &series);
    if (counted)
        set_by_counts(profile, KT_STEPS_COUNTS, counted);
    return true;
}
