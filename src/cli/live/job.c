#include "cli/live/job.h"

#include "base/hash.h"
#include "cli/files.h"
#include "report/derive.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process that is not on this host is taken for dead when its report is this old. */
enum { STALE_S = 600 };

struct count {
    uint64_t key;
    struct kt_job_row row;
};

/* One report file, cut down to what the view needs, since a job may have a thousand. */
struct kt_job_source {
    struct kt_job_source *next;
    char *path;
    struct stat status;
    bool is_listed, is_named, is_readable, is_running, is_watched;
    struct kt_error error;
    struct kt_process process;
    char *device;
    enum kt_failure_kind failure;
    struct kt_job_steps steps;
    struct kt_finding finding; /* All zero when there is none. */
    struct count *counts;      /* Sorted by key. */
    size_t count;
};

static int compare_counts(const void *left, const void *right)
{
    const struct count *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void forget_report(struct kt_job_source *source)
{
    for (size_t i = 0; i < source->count; i++)
        free((char *)source->counts[i].row.name);
    free(source->counts);
    free(source->device);
    kt_profile_free(&(struct kt_profile){.process = source->process});
}

/* `earlier` is the process's previous report, or has no counts and no elapsed time. */
static struct count count_of(struct kt_kernel_row *kernel, double elapsed_ns,
                             const struct kt_job_source *earlier)
{
    const struct kt_stats *stats = &kernel->stats;
    struct count count = {
        kt_hash_text(kernel->id, kt_row_type_hash(kernel) + kernel->device),
        {kernel->name, stats->calls, stats->total_ns, stats->timed > 0,
         !kt_apis[kernel->api].on_gpu},
    };
    const struct count *then = earlier->count ? bsearch(&count, earlier->counts, earlier->count,
                                                        sizeof count, compare_counts)
                                              : NULL;
    double seconds = fmax(elapsed_ns - earlier->process.elapsed_ns, 1) / KT_SECOND;
    double calls = (double)stats->calls, ns = stats->total_ns;

    if (then && then->row.calls <= stats->calls) {
        calls -= (double)then->row.calls;
        ns -= then->row.total_ns;
    }
    /* An estimated total is revised as readings come in, and may even fall. */
    if (ns <= 0 || calls == 0)
        ns = calls * kt_stats_mean_ns(stats);
    count.row.calls_per_s = calls / seconds;
    count.row.ns_per_s = ns / seconds;
    kernel->name = NULL;
    return count;
}

static void take_steps(struct kt_job_source *source, const struct kt_profile *profile)
{
    const struct kt_steps *steps = &profile->steps;
    double measured = steps->derived ? 0 : (double)steps->measured;

    source->steps = (struct kt_job_steps){measured > 0 ? (double)steps->count : 0, measured,
                                          steps->wall_ns * measured, steps->gpu_ns * measured,
                                          profile->activity.wall_ns};
    for (size_t i = 0; i < profile->activity.idle_count; i++) {
        const struct kt_idle *idle = &profile->activity.idle[i];
        source->steps.idle_ns[kt_idle_reason(idle)] += idle->total_ns;
    }
    source->finding = kt_findings_of(profile).items[0];
    source->finding.where = NULL;
}

static void take_report(struct kt_job_source *source, struct kt_profile *profile)
{
    static const struct kt_job_source nothing;
    const struct kt_process *now = &profile->process, *then = &source->process;
    bool continues = now->pid == then->pid && now->elapsed_ns > then->elapsed_ns;
    struct count *counts = kt_allocate(profile->kernel_count, sizeof *counts);

    source->failure = profile->failure.kind;
    take_steps(source, profile);
    for (size_t i = 0; i < profile->kernel_count; i++)
        counts[i] = count_of(&profile->kernels[i], now->elapsed_ns, continues ? source : &nothing);
    qsort(counts, profile->kernel_count, sizeof *counts, compare_counts);
    forget_report(source);
    source->counts = counts;
    source->count = profile->kernel_count;
    source->device = profile->device_count ? kt_text("%s", profile->devices[0].name) : NULL;
    source->process = profile->process;
    profile->process = (struct kt_process){0};
}

static bool is_running(const struct kt_job_source *source)
{
    const struct kt_process *process = &source->process;
    char host[HOST_NAME_MAX + 1] = "";

    if (process->finished)
        return false;
    gethostname(host, sizeof host - 1);
    if (process->host && strcmp(process->host, host) == 0 && process->pid > 0)
        return kill((pid_t)process->pid, 0) == 0 || errno == EPERM;
    return time(NULL) - source->status.st_mtime < STALE_S;
}

static struct kt_job_source *source_at(struct kt_job *job, const char *path)
{
    struct kt_job_source *source = kt_map_get(&job->sources_by_path, kt_hash_text(path, 0));
    if (source)
        return source;
    source = kt_allocate(1, sizeof *source);
    *source = (struct kt_job_source){job->sources, kt_text("%s", path)};
    kt_require_memory(kt_map_put(&job->sources_by_path, kt_hash_text(path, 0), source));
    return job->sources = source;
}

static double written_s(const struct stat *status)
{
    return (double)status->st_mtim.tv_sec + (double)status->st_mtim.tv_nsec / KT_SECOND;
}

static void look_at(struct kt_job_source *source, bool is_named)
{
    struct kt_profile profile;
    struct stat status;

    if (stat(source->path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (status.st_ino != source->status.st_ino ||
        written_s(&status) != written_s(&source->status)) {
        source->status = status;
        source->is_readable = kt_report_read(source->path, &profile, &source->error);
        if (source->is_readable)
            take_report(source, &profile);
        kt_profile_free(&profile);
    }
    source->is_listed = true;
    source->is_named |= is_named;
    source->is_running = source->is_readable && is_running(source);
}

static void add_steps(struct kt_job *job, const struct kt_job_source *source)
{
    job->steps.count = fmax(job->steps.count, source->steps.count);
    job->steps.measured += source->steps.measured;
    job->steps.wall_ns += source->steps.wall_ns;
    job->steps.gpu_ns += source->steps.gpu_ns;
    job->steps.active_ns += source->steps.active_ns;
    for (size_t reason = 0; reason < KT_IDLE_REASON_COUNT; reason++)
        job->steps.idle_ns[reason] += source->steps.idle_ns[reason];
    if (source->finding.share > (job->finding ? job->finding->share : 0))
        job->finding = &source->finding;
}

static void add_source(struct kt_job *job, const struct kt_job_source *source, struct kt_map *rows)
{
    if (!job->processes++) {
        job->program = kt_title_of(&source->process);
        job->device = source->device;
    }
    if (source->failure > job->failure) {
        job->failure = source->failure;
        job->failed = source->path;
    }
    add_steps(job, source);
    job->unfinished += !source->process.finished;
    job->elapsed_ns = fmax(job->elapsed_ns, source->process.elapsed_ns);
    if (source->status.st_mtime > job->written)
        job->written = source->status.st_mtime;

    for (size_t i = 0; i < source->count; i++) {
        const struct kt_job_row *part = &source->counts[i].row;
        uint64_t key = kt_hash_text(part->name, part->is_cpu);
        struct kt_job_row *row = kt_map_get(rows, key);
        if (!row) {
            row = &job->rows[job->row_count++];
            *row = (struct kt_job_row){.name = part->name, .is_cpu = part->is_cpu};
            kt_require_memory(kt_map_put(rows, key, row));
        }
        row->calls += part->calls;
        row->total_ns += part->total_ns;
        row->timed |= part->timed;
        job->gpu_ns += part->is_cpu ? 0 : part->total_ns;
        if (job->running && !source->is_running)
            continue;
        row->calls_per_s += part->calls_per_s;
        row->ns_per_s += part->ns_per_s;
        job->gpu_ns_per_s += part->is_cpu ? 0 : part->ns_per_s;
    }
}

/* A restarted container has the same host and pid, which makes its killed process look alive. */
static bool has_successor(const struct kt_job *job, const struct kt_job_source *source)
{
    const struct kt_process *process = &source->process;

    for (const struct kt_job_source *other = job->sources; other; other = other->next)
        if (other->process.pid == process->pid && other->is_listed && other->is_readable &&
            other->process.started_unix >= source->status.st_mtime &&
            written_s(&other->status) > written_s(&source->status) && other->process.host &&
            process->host && strcmp(other->process.host, process->host) == 0)
            return true;
    return false;
}

/* A process stays in view after its end, until a new job starts. */
static void choose_sources(struct kt_job *job)
{
    bool was_idle = !job->running;

    job->running = 0;
    for (struct kt_job_source *source = job->sources; source; source = source->next) {
        source->is_running = source->is_running && !has_successor(job, source);
        job->running += source->is_listed && source->is_running;
    }
    bool is_new_job = was_idle && job->running;
    for (struct kt_job_source *source = job->sources; source; source = source->next)
        source->is_watched =
            source->is_named || source->is_running || (source->is_watched && !is_new_job);
}

static void add_up(struct kt_job *job)
{
    const struct kt_job_source *newest = NULL;
    struct kt_map rows = {.count = 0};
    size_t most_rows = 0;

    for (const struct kt_job_source *source = job->sources; source; source = source->next)
        most_rows += source->count;
    free(job->rows);
    *job = (struct kt_job){.rows = kt_allocate(most_rows, sizeof *job->rows),
                           .running = job->running,
                           .sources = job->sources,
                           .sources_by_path = job->sources_by_path};

    for (const struct kt_job_source *source = job->sources; source; source = source->next) {
        if (!source->is_listed)
            continue;
        if (source->is_watched && source->is_readable) {
            add_source(job, source, &rows);
        } else if (source->is_watched) {
            job->refused = source->path;
            job->error = &source->error;
        } else if (source->is_readable &&
                   (!newest || written_s(&source->status) > written_s(&newest->status))) {
            newest = source;
        }
    }
    if (!job->processes && newest)
        add_source(job, newest, &rows);
    kt_map_free(&rows);
}

void kt_job_refresh(struct kt_job *job, char *const *words)
{
    for (struct kt_job_source *source = job->sources; source; source = source->next)
        source->is_listed = false;
    for (; *words; words++) {
        struct kt_paths paths = {0};
        struct stat status;
        bool is_folder = stat(*words, &status) == 0 && S_ISDIR(status.st_mode);

        kt_paths_add(&paths, *words, false);
        for (size_t i = 0; i < paths.count; i++)
            look_at(source_at(job, paths.items[i]), !is_folder);
        kt_paths_free(&paths);
    }
    choose_sources(job);
    add_up(job);
}

void kt_job_free(struct kt_job *job)
{
    while (job->sources) {
        struct kt_job_source *source = job->sources;
        job->sources = source->next;
        forget_report(source);
        free(source->path);
        free(source);
    }
    kt_map_free(&job->sources_by_path);
    free(job->rows);
}
