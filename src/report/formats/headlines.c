#include "report/formats/headlines.h"

#include "report/derive.h"
#include "report/names/safe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICE_NAMES = 3 };

/* Less than these is not worth a place on the first screen. */
#define LEAST_CATEGORY_SHARE 0.01
#define LEAST_SHARE_OUTSIDE_STEPS 0.2
#define LEAST_OVERHEAD_SHARE 0.05

#define MOST_ERROR_SHARE 0.1

bool kt_say_title(const struct kt_profile *profile, size_t columns, struct kt_sentence_sink sink)
{
    const struct kt_process *process = &profile->process;
    const char *whole = kt_title_of(process);
    char *title = kt_safe_start(whole ? whole : "", columns ? columns : SIZE_MAX);
    struct kt_figure who = kt_figure("pid %" PRId64, process->pid);

    if (profile->rank_count)
        who = kt_figure("a merge of %s process%s", kt_count(profile->rank_count).text,
                        profile->rank_count == 1 ? "" : "es");
    else if (process->rank >= 0)
        who = kt_figure("rank %" PRId64 ", %s", process->rank, who.text);
    bool said = title && kt_tell(sink, "", "ktrace: %s%s%s%s%s", title, whole ? ", " : "", who.text,
                                 process->host ? " on " : "", process->host ? process->host : "");
    free(title);
    return said && (process->finished ||
                    kt_tell(sink, "Status", "UNFINISHED: written after %s, while %s still ran",
                            kt_duration(process->elapsed_ns).text,
                            profile->rank_count ? "at least one process" : "the program"));
}

static bool say_list(struct kt_sentence_sink sink, const char *label,
                     const struct kt_sentence *list)
{
    return !list->text[0] || kt_tell(sink, label, "%s", list->text);
}

static const char *separator(const struct kt_sentence *list, const char *between)
{
    return list->text[0] ? between : "";
}

static bool say_devices(const struct kt_profile *profile, struct kt_sentence_sink sink)
{
    const struct kt_device *end = profile->devices + profile->device_count, *next;
    struct kt_sentence list = {0};
    size_t names = 0;

    for (const struct kt_device *device = profile->devices; device < end; device = next) {
        for (next = device + 1; next < end && strcmp(next->name, device->name) == 0;)
            next++;
        if (!kt_apis[device->api].on_gpu || names++ >= MOST_DEVICE_NAMES)
            continue;
        kt_sentence_add(&list, "%s%s%.100s", separator(&list, ", "),
                        next - device > 1 ? kt_figure("%td x ", next - device).text : "",
                        device->name);
    }
    if (names > MOST_DEVICE_NAMES)
        kt_sentence_add(&list, " and others");
    return say_list(sink, "GPU", &list);
}

static bool say_steps(const struct kt_profile *profile, const struct kt_time_split *split,
                      struct kt_sentence_sink sink)
{
    static const char *const sources[KT_STEP_SOURCE_COUNT] = {
        [KT_STEPS_SETTING] = ", marked by KTRACE_STEP",
        [KT_STEPS_FRAME] = ", one for each frame",
        [KT_STEPS_SCOPE] = ", one for each numbered scope",
        [KT_STEPS_PERIOD] = ", found where the launches repeat",
        [KT_STEPS_COUNTS] = ", derived from the counts of calls",
    };
    const struct kt_steps *steps = &profile->steps;
    double outside = 1 - steps->gpu_ns * (double)steps->measured / kt_profile_work_ns(profile);
    struct kt_sentence text = {0};
    if (!split->per_step)
        return true;

    kt_sentence_add(&text, "%s%s%s%s", kt_count(steps->count).text,
                    profile->rank_count > 1 ? " over all processes" : "",
                    sources[steps->source] ? sources[steps->source] : "",
                    steps->derived && steps->source != KT_STEPS_COUNTS ? " (derived)" : "");
    if (steps->measured < steps->count)
        kt_sentence_add(&text, "; the means are of %s", kt_count(steps->measured).text);
    if (split->start_up_ns > 0)
        kt_sentence_add(&text, "; start-up took %s", kt_duration(split->start_up_ns).text);
    /* The first steps account for their own part of it. */
    double first_steps = 1 - (double)steps->measured / (double)steps->count;
    if (outside >= first_steps + LEAST_SHARE_OUTSIDE_STEPS)
        kt_sentence_add(&text, "; %s of the GPU time is outside the means",
                        kt_percent(outside).text);
    return say_list(sink, "Steps", &text);
}

/* Estimates that come out above the busy time look just like work that overlapped. */
static bool may_be_error(const struct kt_profile *profile, const struct kt_time_split *split)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (kt_stats_estimated(&profile->kernels[i].stats))
            return split->overlap_ns < MOST_ERROR_SHARE * split->wall_ns;
    return false;
}

static bool say_split(const struct kt_profile *profile, const struct kt_time_split *split,
                      struct kt_sentence_sink sink)
{
    const char *label = split->per_step ? "Per step" : "Run time";
    struct kt_sentence parts = {0};

    for (size_t i = 0; i < KT_TIME_PART_COUNT; i++) {
        double ns = split->parts_ns[i];
        if (ns <= 0)
            continue;
        kt_sentence_add(&parts, "%s%s %s", separator(&parts, " + "), kt_time_part_names[i],
                        kt_duration(ns).text);
        if (split->wall_ns > 0)
            kt_sentence_add(&parts, " (%s)", kt_percent(ns / split->wall_ns).text);
    }
    if (split->overlap_ns > 0)
        kt_sentence_add(&parts, " - overlap%s %s",
                        may_be_error(profile, split) ? " or sampling error" : "",
                        kt_duration(split->overlap_ns).text);
    if (!split->per_step && profile->rank_count > 1 && parts.text[0])
        kt_sentence_add(&parts, ", over all processes");
    if (!parts.text[0] || kt_profile_work_ns(profile) <= 0)
        return true;
    return split->wall_ns > 0
               ? kt_tell(sink, label, "%s = %s", kt_duration(split->wall_ns).text, parts.text)
               : kt_tell(sink, label, "%s; the wall time is not known", parts.text);
}

static bool say_idle(const struct kt_time_split *split, struct kt_sentence_sink sink)
{
    static const char *const phrases[KT_IDLE_REASON_COUNT] = {
        [KT_IDLE_LAUNCH] = "waiting for launches",
        [KT_IDLE_SYNC] = "after the program's waits",
        [KT_IDLE_HOST] = "while the host did other work",
        [KT_IDLE_DRIVER] = "in driver calls",
        [KT_IDLE_KTRACE] = "for ktrace's timers",
        [KT_IDLE_UNKNOWN] = "for other causes",
        [KT_IDLE_DISPLAY] = "waiting for the display",
        [KT_IDLE_GAPS] = "between queued commands",
    };
    size_t reasons[KT_IDLE_REASON_COUNT];
    size_t count = kt_main_idle_reasons(split->idle_ns, split->wall_ns, reasons);
    struct kt_sentence list = {0};

    for (size_t i = 0; i < count; i++)
        kt_sentence_add(&list, "%s%s %s", separator(&list, ", "),
                        kt_duration(split->idle_ns[reasons[i]]).text, phrases[reasons[i]]);
    return say_list(sink, "Idle", &list);
}

/* Where there is activity, ktrace's part is among the causes of idle time. */
static bool say_overhead(const struct kt_profile *profile, struct kt_sentence_sink sink)
{
    double share = profile->host.added_ns / kt_if_positive(profile->host.wall_ns);
    return profile->activity.wall_ns > 0 || !(share >= LEAST_OVERHEAD_SHARE && share < 1) ||
           kt_tell(sink, "Overhead", "ktrace's own timers cost up to %s of the wall time",
                   kt_percent(share).text);
}

static bool say_compiling(const struct kt_profile *profile, struct kt_sentence_sink sink)
{
    double compile_ns = kt_profile_compile_ns(profile);
    return compile_ns == 0 ||
           kt_tell(
               sink, "Compiling",
               "%s inside shaders' first calls; a row includes that only if it has no later call",
               kt_duration(compile_ns).text);
}

static bool say_findings(const struct kt_overview *overview, size_t most,
                         struct kt_sentence_sink sink)
{
    const struct kt_findings *findings = &overview->findings;
    size_t count = most && most < findings->count ? most : findings->count;
    bool said = !overview->straggler.found ||
                kt_tell(sink, "Straggler", "%s", overview->straggler.sentence);

    for (size_t i = 0; said && i < count; i++)
        said = kt_tell(sink, "Finding", "%s%s", findings->items[i].sentence,
                       i + 1 == count && count < findings->count
                           ? kt_figure(" The report has %zu more.", findings->count - count).text
                           : "");
    return said;
}

static bool say_categories(const struct kt_view *categories, struct kt_sentence_sink sink)
{
    struct kt_sentence list = {0};

    for (size_t i = 0; i < categories->gpu_row_count; i++) {
        const struct kt_row *row = &categories->rows[i];
        if (row->share >= LEAST_CATEGORY_SHARE)
            kt_sentence_add(&list, "%s%s %s%s", separator(&list, ", "), row->name,
                            kt_percent(row->share).text, list.text[0] ? "" : " of GPU time");
    }
    return say_list(sink, "Category", &list);
}

static bool say_filter(const struct kt_view *view, struct kt_sentence_sink sink)
{
    const char *include = view->options.include, *exclude = view->options.exclude;
    bool lacks_rows = kt_lacks_filtered_rows(view->whole);

    if (!include && !exclude)
        return !lacks_rows ||
               kt_tell(sink, "Filter",
                       "this report was stored with rows left out; shares are of the rest");
    return kt_tell(sink, "Filter", "only rows that %s%s%s%s%s; shares are of %s",
                   include ? "match " : "", include ? include : "",
                   include && exclude ? " and " : "", exclude ? "do not match " : "",
                   exclude ? exclude : "",
                   lacks_rows ? "the rows that an earlier filter kept" : "the whole run");
}

bool kt_say_headlines(const struct kt_view *view, const struct kt_overview *overview,
                      struct kt_headline_limits limits, struct kt_sentence_sink sink)
{
    const struct kt_profile *profile = view->profile;
    const struct kt_time_split *split = &overview->split;

    return kt_say_title(profile, limits.title_columns, sink) && say_devices(profile, sink) &&
           say_steps(profile, split, sink) && say_split(profile, split, sink) &&
           say_idle(split, sink) && say_overhead(profile, sink) && say_compiling(profile, sink) &&
           kt_say_submits(&profile->submits, true, sink) &&
           say_findings(overview, limits.findings, sink) &&
           say_categories(&overview->categories, sink) && say_filter(view, sink);
}
