#include "report/formats/overview.h"

#include "report/derive.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct sums {
    struct kt_stats stats; /* Counts, total and variance only. */
    double launch_ns;
    size_t kernels, gpus;
};

struct kt_figure kt_total_figure(double ns, bool estimated)
{
    return kt_figure("%s%s", estimated && !isnan(ns) ? "~" : "", kt_duration(ns).text);
}

struct kt_figure kt_margin_figure(const struct kt_stats *stats)
{
    if (!kt_stats_estimated(stats) || stats->total_ns <= 0)
        return (struct kt_figure){0};
    double share = fmax(kt_stats_margin_ns(stats) / stats->total_ns, 0.001);
    return share < 0.0995 ? kt_figure("+-%.1f%%", 100 * share)
                          : kt_figure("+-%.0f%%", fmin(100 * share, 999));
}

const char *kt_name_title(const struct kt_view *view)
{
    return kt_groupings[view->options.grouping].title;
}

KT_PRINTF(3, 4)
static bool say(struct kt_overview_sink sink, const char *label, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return false;
    bool said = sink.put(label, text, sink.context);
    free(text);
    return said;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static struct sums add_up(const struct kt_profile *profile)
{
    struct sums sums = {0};
    for (size_t i = 0; i < profile->device_count; i++)
        sums.gpus += kt_apis[profile->devices[i].api].on_gpu;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *kernel = &profile->kernels[i];
        struct kt_stats numbers = kernel->stats;
        if (!kt_apis[kernel->api].on_gpu)
            continue;
        numbers.histogram = (struct kt_histogram){0};
        kt_stats_merge(&sums.stats, &numbers);
        sums.launch_ns += kernel->launch_ns;
        sums.kernels++;
    }
    return sums;
}

static bool say_process(const struct kt_profile *profile, struct kt_overview_sink sink)
{
    const struct kt_process *process = &profile->process;
    const char *title = process->command ? process->command : process->program;
    struct kt_figure who = kt_figure("pid %" PRId64, process->pid);

    if (profile->rank_count)
        who = kt_figure("a merge of %s process%s", kt_count(profile->rank_count).text,
                        profile->rank_count == 1 ? "" : "es");
    else if (process->rank >= 0)
        who = kt_figure("rank %" PRId64 ", %s", process->rank, who.text);
    return say(sink, "", "ktrace: %s%s%s%s%s", title ? title : "", title ? ", " : "", who.text,
               process->host ? " on " : "", process->host ? process->host : "") &&
           (process->finished ||
            say(sink, "Status", "UNFINISHED: written after %s, while %s still ran",
                kt_duration(process->elapsed_ns).text,
                profile->rank_count ? "at least one process" : "the program"));
}

static bool say_device(const struct kt_device *device, const char *label, bool brief,
                       struct kt_overview_sink sink)
{
    struct kt_figure size = {0};
    if (device->multiprocessors)
        size = kt_figure(", %u multiprocessors", device->multiprocessors);

    return say(sink, label, "%s (%s%s%s%s)", device->name,
               device->unknown_api ? device->unknown_api : kt_apis[device->api].title,
               device->driver ? ", driver " : "", device->driver ? device->driver : "",
               size.text) &&
           (brief || !device->method ||
            say(sink, "Method", "%s; an offset of %s is taken off each reading", device->method,
                kt_duration(device->offset_ns).text));
}

static bool say_gpu_time(const struct kt_profile *profile, const struct sums *sums,
                         struct kt_overview_sink sink)
{
    const struct kt_stats *stats = &sums->stats;
    struct kt_figure margin = kt_margin_figure(stats), busy = {0};

    if (stats->timed && profile->host.wall_ns > 0)
        busy = kt_figure(", %s of %s of wall time",
                         kt_percent(stats->total_ns / profile->host.wall_ns).text,
                         kt_duration(profile->host.wall_ns).text);
    return say(
        sink, "GPU time", "%s%s%s in %s call%s of %s kernel%s%s",
        stats->timed ? kt_total_figure(stats->total_ns, kt_stats_estimated(stats)).text : "unknown",
        margin.text[0] ? " " : "", margin.text, kt_count(stats->calls).text, plural(stats->calls),
        kt_count(sums->kernels).text, plural(sums->kernels), busy.text);
}

static bool say_compiling(const struct kt_profile *profile, struct kt_overview_sink sink)
{
    double compile_ns = kt_profile_compile_ns(profile);
    return compile_ns == 0 ||
           say(sink, "Compiling",
               "%s more, inside shaders' first calls. Only a row with no later call includes that.",
               kt_duration(compile_ns).text);
}

static bool say_costs(const struct kt_profile *profile, const struct sums *sums,
                      struct kt_overview_sink sink)
{
    const struct kt_host *host = &profile->host;
    const struct kt_stats *stats = &sums->stats;
    const char *budget = profile->process.budget;
    struct kt_figure timed = kt_figure("every call"), grouped = {0}, share = {0};

    if (stats->timed < stats->calls)
        timed = kt_figure("%s call%s", kt_count(stats->timed).text, plural(stats->timed));
    if (stats->grouped)
        grouped = kt_figure(", and %s in graphs or groups", kt_count(stats->grouped).text);
    if (host->added_ns < host->wall_ns)
        share = kt_figure(", %s of the wall time", kt_percent(host->added_ns / host->wall_ns).text);
    return say(sink, "Timed", "%s%s%s%s; ktrace added about %s%s", timed.text, grouped.text,
               budget ? ", on a budget of " : "", budget ? budget : "",
               kt_duration(host->added_ns).text, share.text) &&
           say(sink, "Host", "%s in launch calls, %s waiting for the GPU",
               kt_duration(sums->launch_ns).text, kt_duration(host->wait_ns).text);
}

static bool say_verdict(const struct kt_profile *profile, struct kt_overview_sink sink)
{
    const struct kt_host *host = &profile->host;
    return !kt_profile_launch_bound(profile) ||
           say(sink, "Verdict",
               "This run is bound by launches: the GPU was busy for %s of the time that the host "
               "spent launching. Fewer launches (fusion, graphs, larger batches) will help more "
               "than faster kernels.",
               kt_percent(host->launching_gpu_ns / host->launching_wall_ns).text);
}

static bool say_frames(const struct kt_stats *frames, struct kt_overview_sink sink)
{
    struct kt_times times = kt_times_of(frames, frames->timed);
    return !frames->calls ||
           say(sink, "Frames",
               "%s; GPU time per frame: mean %s, min %s, p50 %s, p90 %s, p99 %s, max %s",
               kt_count(frames->calls).text, kt_duration(times.mean_ns).text,
               kt_duration(times.min_ns).text, kt_duration(times.p50_ns).text,
               kt_duration(times.p90_ns).text, kt_duration(times.p99_ns).text,
               kt_duration(times.max_ns).text);
}

bool kt_overview(const struct kt_profile *profile, bool brief, struct kt_overview_sink sink)
{
    struct sums sums = add_up(profile);
    bool said = say_process(profile, sink);

    for (size_t i = 0; said && i < profile->device_count; i++)
        if (kt_apis[profile->devices[i].api].on_gpu)
            said =
                say_device(&profile->devices[i],
                           sums.gpus > 1 ? kt_figure("Device %zu", i).text : "Device", brief, sink);
    if (sums.kernels)
        said = said && say_gpu_time(profile, &sums, sink) && say_compiling(profile, sink) &&
               (brief || say_costs(profile, &sums, sink)) && say_verdict(profile, sink);
    return said && (brief || say_frames(&profile->frames, sink));
}
