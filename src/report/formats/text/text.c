/* The text report: the first screen, then a section for each thing that the run has. */
#include "report/failure/section.h"
#include "report/formats/formats.h"
#include "report/formats/text/sections.h"

/* The most rows of each table. */
struct limits {
    size_t lines, main, groups, others, nodes, details;
};

static struct limits limits_of(const struct kt_view_options *options)
{
    static const struct limits usual = {5, 20, 50, 10, 15, 50};
    static const struct limits full = {50, SIZE_MAX, SIZE_MAX, 20, 100, 50};
    struct limits limits = options->extent == KT_EVERYTHING ? full : usual;
    size_t top = options->top;

    return top ? (struct limits){top, top, top, top, top < limits.nodes ? limits.nodes : top, top}
               : limits;
}

static bool put_first_screen(const struct kt_view *view, const struct kt_overview *overview,
                             struct limits limits, bool with_lines, const struct kt_text_page *page)
{
    enum kt_grouping grouping = view->options.grouping;
    size_t most = grouping == KT_BY_KERNEL ? limits.main : limits.groups;
    const char *heading = view->has_operations && grouping == KT_BY_KERNEL
                              ? "GPU work"
                              : kt_groupings[grouping].heading;

    bool written =
        kt_say_headlines(view, overview, (struct kt_headline_limits){0}, kt_sink_to(page));
    kt_put_absence(view, page);
    return written &&
           (!with_lines || kt_put_plain_rows(&overview->lines, limits.lines,
                                             kt_groupings[KT_BY_LINE].heading, page)) &&
           kt_put_gpu_rows(view, most, heading, page);
}

/* The main table again, by the whole run and with its percentiles. */
static bool put_whole_run(const struct kt_view *view, const struct kt_text_page *page)
{
    struct kt_view_options options = view->options;
    struct kt_view whole;
    if (!options.per_step)
        return true;

    options.per_step = false;
    bool written = kt_view_make(&whole, view->profile, &options) &&
                   kt_put_gpu_rows(&whole, SIZE_MAX, "Over the whole run", page);
    kt_view_free(&whole);
    return written;
}

static bool put_owners(const struct kt_profile *profile, enum kt_grouping grouping, size_t most,
                       const struct kt_text_page *page)
{
    struct kt_view owners;
    bool written =
        kt_telling_view_make(&owners, profile,
                             &(struct kt_view_options){.grouping = grouping, .per_step = true}) &&
        kt_put_plain_rows(&owners, most, kt_groupings[grouping].heading, page);
    kt_view_free(&owners);
    return written;
}

/* The sections that no filter of kernels applies to. */
static bool put_run_tables(const struct kt_profile *profile, const struct kt_overview *overview,
                           struct limits limits, const struct kt_text_page *page)
{
    return kt_put_idle(profile, limits.others, page) &&
           kt_put_plain_rows(&overview->categories, SIZE_MAX, kt_groupings[KT_BY_CATEGORY].heading,
                             page) &&
           put_owners(profile, KT_BY_MODULE, limits.others, page) &&
           put_owners(profile, KT_BY_OP, limits.others, page) &&
           kt_put_tree(profile, &profile->scopes, limits.nodes, page) &&
           kt_put_tree(profile, &profile->stacks, limits.nodes, page);
}

static bool put_kernel_tables(const struct kt_view *view, struct limits limits,
                              const struct kt_text_page *page)
{
    bool is_full = view->options.extent == KT_EVERYTHING;

    return ((view->options.per_step && !is_full) || kt_put_frames(view, limits.others, page)) &&
           kt_put_work(view, is_full ? limits.main : limits.others, page) &&
           kt_put_ranks(view, limits.others, page) &&
           (!is_full || kt_put_details(view, limits.details, page));
}

static bool put_ending(const struct kt_profile *profile, const struct kt_text_page *page)
{
    bool has_facts = profile->frames.calls;
    for (size_t i = 0; i < profile->device_count; i++)
        has_facts |= kt_apis[profile->devices[i].api].on_gpu;
    if (has_facts)
        fputs("\nThe run\n", page->out);
    bool written = kt_say_run_facts(profile, kt_sink_to(page));

    if (profile->note_count)
        fputs("\nNotes\n", page->out);
    for (size_t i = 0; written && i < profile->note_count; i++)
        written = kt_put_wrapped(page, "-", 2, "%s [%s]", profile->notes[i].message,
                                 profile->notes[i].code);
    return written;
}

static bool put_report(const struct kt_view *view, const struct kt_overview *overview,
                       const struct kt_text_page *page)
{
    const struct kt_view_options *options = &view->options;
    struct limits limits = limits_of(options);
    bool is_full = options->extent == KT_EVERYTHING;
    /* A grouping asks to look past single kernels, and a filter past the rest of the run. */
    bool by_kernel = options->grouping == KT_BY_KERNEL;
    bool of_run = by_kernel && (is_full || (!options->include && !options->exclude));

    bool written = kt_put_failure_text(&view->profile->failure, page->out) &&
                   put_first_screen(view, overview, limits, of_run, page) &&
                   (!is_full || put_whole_run(view, page)) &&
                   (!by_kernel || kt_put_operations(view, limits.others, page)) &&
                   kt_put_cpu_rows(view, limits.main, page) &&
                   (!of_run || put_run_tables(view->profile, overview, limits, page)) &&
                   (!by_kernel || put_kernel_tables(view, limits, page)) &&
                   put_ending(view->profile, page);
    if (!is_full && view->profile->kernel_count)
        fputs(
            "\nFor more: ktrace report FILE.json --full | --kernel REGEX | --group BY | --top N\n",
            page->out);
    return written;
}

bool kt_write_text(const struct kt_view *view, FILE *out)
{
    const struct kt_view_options *options = &view->options;
    struct kt_text_page page = {out, options->columns ? options->columns : KT_PAGE_COLUMNS,
                                options->extent == KT_EVERYTHING};
    struct kt_overview overview;

    if (options->extent == KT_DETAILS_ONLY) {
        bool written = kt_say_title(view->profile, 0, kt_sink_to(&page));
        kt_put_absence(view, &page);
        return written && kt_put_details(view, limits_of(options).details, &page) &&
               kt_put_cpu_rows(view, SIZE_MAX, &page);
    }
    bool written = kt_overview_make(&overview, view->profile) && put_report(view, &overview, &page);
    kt_overview_free(&overview);
    return written;
}
