/* How the run was timed, and its totals. */
#include "report/derive.h"
#include "report/formats/headlines.h"

#define LARGE_REMAINDER 0.1

struct sums {
    struct kt_stats stats; /* Counts, total and variance only. */
    double launch_ns;
    size_t kernels, operations, gpus;
};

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
        *(kt_kinds[kernel->kind].is_operation ? &sums.operations : &sums.kernels) += 1;
    }
    return sums;
}

static bool say_device(const struct kt_device *device, const char *label,
                       struct kt_sentence_sink sink)
{
    struct kt_figure size = {0};
    if (device->multiprocessors)
        size = kt_figure(", %u multiprocessors", device->multiprocessors);

    return kt_tell(sink, label, "%s (%s%s%s%s)", device->name,
                   device->unknown_api ? device->unknown_api : kt_apis[device->api].title,
                   device->driver ? ", driver " : "", device->driver ? device->driver : "",
                   size.text) &&
           (!device->method ||
            kt_tell(sink, "Method", "%s; an offset of %s is taken off each reading", device->method,
                    kt_duration(device->offset_ns).text));
}

static bool say_gpu_time(const struct kt_profile *profile, const struct sums *sums,
                         struct kt_sentence_sink sink)
{
    const struct kt_stats *stats = &sums->stats;
    struct kt_figure margin = kt_margin_figure(stats), busy = {0}, kernels = {0}, others = {0};

    if (sums->kernels)
        kernels = kt_figure("%s kernel%s", kt_count(sums->kernels).text, kt_plural(sums->kernels));
    if (sums->operations)
        others = kt_figure("%s%s operation%s", sums->kernels ? " and " : "",
                           kt_count(sums->operations).text, kt_plural(sums->operations));
    if (stats->timed && profile->host.wall_ns > 0)
        busy = kt_figure(", %s of %s of wall time",
                         kt_percent(stats->total_ns / profile->host.wall_ns).text,
                         kt_duration(profile->host.wall_ns).text);
    return kt_tell(sink, "GPU time", "%s%s%s in %s call%s of %s%s%s",
                   stats->timed ? kt_total_figure(stats->total_ns, kt_stats_estimated(stats)).text
                                : "unknown",
                   margin.text[0] ? " " : "", margin.text, kt_count(stats->calls).text,
                   kt_plural(stats->calls), kernels.text, others.text, busy.text);
}

bool kt_say_submits(const struct kt_submits *submits, bool on_first_screen,
                    struct kt_sentence_sink sink)
{
    bool is_large = submits->unexplained_ns >= LARGE_REMAINDER * submits->total_ns;
    if (submits->total_ns <= 0 || is_large != on_first_screen)
        return true;
    if (submits->unexplained_ns <= 0)
        return kt_tell(sink, "Submits", "%s on the GPU, all of it in the rows",
                       kt_duration(submits->total_ns).text);
    return kt_tell(sink, "Submits",
                   "%s on the GPU in all, of which %s (%s) is in no row, such as barriers",
                   kt_duration(submits->total_ns).text, kt_duration(submits->unexplained_ns).text,
                   kt_percent(submits->unexplained_ns / submits->total_ns).text);
}

static bool say_costs(const struct kt_profile *profile, const struct sums *sums,
                      struct kt_sentence_sink sink)
{
    const struct kt_host *host = &profile->host;
    const struct kt_stats *stats = &sums->stats;
    const char *budget = profile->process.budget;
    struct kt_figure timed = kt_figure("every call"), grouped = {0}, share = {0};

    if (stats->timed < stats->calls)
        timed = kt_figure("%s call%s", kt_count(stats->timed).text, kt_plural(stats->timed));
    if (stats->grouped)
        grouped = kt_figure(", and %s in graphs or groups", kt_count(stats->grouped).text);
    if (host->added_ns < host->wall_ns)
        share = kt_figure(", %s of the wall time", kt_percent(host->added_ns / host->wall_ns).text);
    return kt_tell(sink, "Timed", "%s%s%s%s; ktrace added about %s%s", timed.text, grouped.text,
                   budget ? ", on a budget of " : "", budget ? budget : "",
                   kt_duration(host->added_ns).text, share.text) &&
           kt_tell(sink, "Host", "%s in launch calls, %s waiting for the GPU",
                   kt_duration(sums->launch_ns).text, kt_duration(host->wait_ns).text);
}

static bool say_frames(const struct kt_stats *frames, struct kt_sentence_sink sink)
{
    struct kt_times times = kt_times_of(frames, frames->timed);
    return !frames->calls ||
           kt_tell(sink, "Frames",
                   "%s; GPU time per frame: mean %s, min %s, p50 %s, p90 %s, p99 %s, max %s",
                   kt_count(frames->calls).text, kt_duration(times.mean_ns).text,
                   kt_duration(times.min_ns).text, kt_duration(times.p50_ns).text,
                   kt_duration(times.p90_ns).text, kt_duration(times.p99_ns).text,
                   kt_duration(times.max_ns).text);
}

bool kt_say_run_facts(const struct kt_profile *profile, struct kt_sentence_sink sink)
{
    struct sums sums = add_up(profile);
    bool said = true;

    for (size_t i = 0; said && i < profile->device_count; i++)
        if (kt_apis[profile->devices[i].api].on_gpu)
            said = say_device(&profile->devices[i],
                              sums.gpus > 1 ? kt_figure("Device %zu", i).text : "Device", sink);
    if (sums.kernels || sums.operations)
        said = said && say_gpu_time(profile, &sums, sink) &&
               kt_say_submits(&profile->submits, false, sink) && say_costs(profile, &sums, sink);
    return said && say_frames(&profile->frames, sink);
}
