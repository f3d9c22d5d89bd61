#include "output/publish.h"

#include "base/message.h"
#include "base/thread.h"
#include "core/live/session.h"
#include "core/model/options.h"
#include "output/file_set.h"
#include "output/identity.h"
#include "report/failure/section.h"
#include "report/formats/text/layout.h"
#include "report/names/safe.h"
#include "report/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUMMARY_LINES = 30, ALL_ROWS = 0, FORK_PATIENCE_S = 2 };

static pthread_mutex_t prepare_lock = PTHREAD_MUTEX_INITIALIZER;
static bool prepared;
static struct kt_process identity;

/* Held while a snapshot is taken, and never while a report is written. */
static pthread_mutex_t snapshot_lock = PTHREAD_MUTEX_INITIALIZER;

/* Held while a report is made and written. It guards the file set and the two extents. */
static pthread_mutex_t report_lock = PTHREAD_MUTEX_INITIALIZER;
static struct kt_file_set file_set;
/* How much was in the finished report that the files hold, and in the last summary; 0 for none. */
static uint64_t saved_extent, summarized_extent;
static enum kt_failure_kind told_failure;

void kt_publish_prepare(void)
{
    pthread_mutex_lock(&prepare_lock);
    if (!prepared) {
        kt_identity_read(&identity);
        kt_file_set_read(&file_set, kt_settings()->output, &identity, kt_run.folder);
        if (!file_set.count) {
            kt_warn("KTRACE_OUTPUT names no usable file; using %s", KT_DEFAULT_OUTPUT);
            kt_file_set_read(&file_set, KT_DEFAULT_OUTPUT, &identity, kt_run.folder);
        }
        file_set.exclusive = true;
        prepared = true;
    }
    pthread_mutex_unlock(&prepare_lock);
}

void kt_publish_forked(void)
{
    prepare_lock = snapshot_lock = report_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    prepared = false;
    saved_extent = summarized_extent = 0;
    told_failure = KT_FAILURE_NONE;
}

static KT_THREAD_LOCAL bool holds_for_fork;

/* A snapshot takes locks that a child would inherit, the dynamic linker's among them. The wait is
 * bounded because the snapshot may need a lock that the forking thread has. */
static void before_fork(void)
{
    holds_for_fork = kt_lock_within(&snapshot_lock, FORK_PATIENCE_S * KT_SECOND);
}

static void after_fork(void)
{
    if (holds_for_fork)
        pthread_mutex_unlock(&snapshot_lock);
}

/* Registered late so that it runs early, before core and the backends lock. */
static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, NULL);
}

static bool copy_session(struct kt_profile *profile)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    pthread_mutex_lock(&snapshot_lock);
    kt_load_widths(); /* The only part of writing that takes such a lock. */
    bool copied = kt_session_snapshot(profile);
    pthread_mutex_unlock(&snapshot_lock);
    return copied;
}

static void begin(void)
{
    pthread_mutex_lock(&report_lock);
}

static void end(struct kt_profile *profile)
{
    if (profile)
        kt_profile_free(profile);
    pthread_mutex_unlock(&report_lock);
}

static bool note_unseen_end(struct kt_profile *profile)
{
    return profile->process.finished || !kt_run.is_go ||
           kt_profile_note(profile, "unseen-end",
                           "A Go program ends with no call that ktrace can see, so launches after "
                           "this report are missing. End it with C.exit() for a full one.");
}

static bool take_snapshot(struct kt_profile *profile, bool finished)
{
    struct kt_process *process = &profile->process;
    if (!copy_session(profile))
        return false;

    process->pid = identity.pid;
    process->rank = identity.rank;
    process->started_unix = identity.started_unix;
    process->finished = finished;
    if (kt_copy_text(&process->program, identity.program) &&
        kt_copy_text(&process->command, identity.command) &&
        kt_copy_text(&process->host, identity.host) && note_unseen_end(profile))
        return true;
    kt_profile_free(profile);
    return false;
}

/* Grows with anything that is recorded, and is never 0. */
static uint64_t extent_of(const struct kt_profile *profile)
{
    uint64_t extent = 1 + profile->failure.kind + profile->note_count + profile->frames.calls;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_stats *stats = &profile->kernels[i].stats;
        extent += stats->calls + stats->timed + stats->lost;
    }
    return extent;
}

static int save(const struct kt_profile *profile)
{
    int error = kt_file_set_save(&file_set, profile, KT_TO_FILES);
    saved_extent = !error && profile->process.finished ? extent_of(profile) : 0;
    return error;
}

static void list_files(FILE *out)
{
    for (size_t i = 0; i < file_set.count; i++) {
        char line[KT_MESSAGE_BYTES];
        if (!file_set.files[i].error)
            fwrite(line, 1, kt_format_message(line, "wrote %s", file_set.files[i].path.text), out);
    }
}

/* In one write, so that the ranks of a job do not mix their lines. */
static void print(const struct kt_profile *profile, size_t most_lines, bool with_files)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    bool made = out && kt_report_summary(profile, most_lines, kt_columns_of(STDERR_FILENO), out);

    if (made && with_files)
        list_files(out);
    if (out && fclose(out) == 0 && made && text)
        kt_write_stderr(text, bytes);
    else
        kt_warn("there is no memory to print the table");
    free(text);
}

/* A hang may yet end, so it is told only as the program does. */
static void tell_failure(const struct kt_profile *profile, bool is_ending)
{
    enum kt_failure_kind kind = profile->failure.kind;
    char *text = NULL;
    size_t bytes = 0;

    if (kind <= told_failure || (kind == KT_FAILURE_HANG && !is_ending))
        return;
    FILE *out = open_memstream(&text, &bytes);
    bool made = out && kt_put_failure_message(profile, out);
    if (out && fclose(out) == 0 && made && text) {
        kt_write_stderr(text, bytes);
        told_failure = kind;
    }
    free(text);
}

void kt_publish_check_files(void)
{
    begin();
    kt_file_set_check(&file_set);
    end(NULL);
}

void kt_publish_snapshot(struct kt_profile *profile)
{
    take_snapshot(profile, false);
}

int kt_publish_files(bool finished)
{
    struct kt_profile profile;
    begin();
    int error = take_snapshot(&profile, finished) ? save(&profile) : ENOMEM;
    tell_failure(&profile, finished);
    end(&profile);
    return error;
}

void kt_publish_failure(void)
{
    struct kt_profile profile;

    begin();
    if (take_snapshot(&profile, false) && profile.failure.kind) {
        tell_failure(&profile, true);
        save(&profile);
    }
    end(&profile);
}

int kt_publish_files_as(const char *patterns)
{
    static struct kt_file_set asked;
    struct kt_profile profile;

    begin();
    bool all_good = kt_file_set_read(&asked, patterns, &identity, "") && asked.count;
    int error = take_snapshot(&profile, false)
                    ? kt_file_set_save(&asked, &profile, KT_TO_FILES | KT_TO_STREAMS)
                    : ENOMEM;
    end(&profile);
    return error || all_good ? error : EINVAL;
}

void kt_publish_last(void)
{
    struct kt_profile profile;

    begin();
    if (take_snapshot(&profile, true)) {
        uint64_t extent = extent_of(&profile);
        bool failed = extent != saved_extent && save(&profile) != 0;
        tell_failure(&profile, true);
        if (extent != summarized_extent) {
            failed |= kt_file_set_save(&file_set, &profile, KT_TO_STREAMS) != 0;
            if (failed || !kt_settings()->quiet)
                print(&profile, failed ? ALL_ROWS : SUMMARY_LINES - file_set.count, true);
        }
        summarized_extent = extent;
    } else {
        kt_warn("there is no memory to make the last report");
    }
    end(&profile);
}

void kt_publish_table(void)
{
    struct kt_profile profile;

    if (take_snapshot(&profile, false))
        print(&profile, ALL_ROWS, false);
    else
        kt_warn("there is no memory to print the table");
    kt_profile_free(&profile);
}
