#include "output/file_set.h"

#include "base/message.h"
#include "report/save.h"

#include <string.h>
#include <unistd.h>

/* Far more processes than can have one name and one pid. */
enum { MAX_RENAMES = 100000 };
/* How long the reader of a stream may take nothing. */
enum { READER_PATIENCE_MS = 2000 };

static bool is_listed(const struct kt_file_set *set, const char *path)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->files[i].path.text, path) == 0)
            return true;
    return false;
}

static bool add_file(struct kt_file_set *set, struct kt_pattern pattern,
                     const struct kt_process *process, const char *folder)
{
    struct kt_report_file *file = memset(&set->files[set->count], 0, sizeof *file);
    const char *fault = kt_pattern_expand(pattern, process, folder, &file->path), *formats = "";
    int shown = pattern.bytes < 200 ? pattern.bytes : 200;

    if (!fault && !(file->format = kt_format_of_output(file->path.text))) {
        fault = "its extension must be one of ";
        formats = kt_format_list();
    }
    if (!fault && set->count == KT_MAX_REPORT_FILES)
        fault = "there can be at most 16 files";
    if (fault) {
        kt_warn("the output %.*s is ignored: %s%s", shown, pattern.text, fault, formats);
        return false;
    }
    if (file->path.lacks_variable)
        kt_warn("the output %.*s names a variable that is not set", shown, pattern.text);
    set->count += !is_listed(set, file->path.text);
    return true;
}

bool kt_file_set_read(struct kt_file_set *set, const char *patterns,
                      const struct kt_process *process, const char *folder)
{
    struct kt_pattern pattern;
    bool all_good = true;

    set->count = 0;
    set->renamed = false;
    while (kt_pattern_next(&patterns, &pattern))
        all_good &= add_file(set, pattern, process, folder);
    return all_good;
}

static const char *describe(const struct kt_report_file *file, int error)
{
    if (file->destination.is_stream && error == ENXIO)
        return "no process is reading it";
    if (file->destination.is_stream && error == ETIMEDOUT)
        return "its reader has stopped reading, so the report there is cut short";
    return strerrordesc_np(error);
}

static void keep_error(struct kt_report_file *file, int error)
{
    if (error && error != file->error)
        kt_warn("cannot write %s: %s", file->path.text, describe(file, error));
    file->error = error;
}

/* After run.json come run-PID.json, run-PID-2.json and so on. False when it does not fit. */
static bool rename_path(struct kt_path *path, const struct kt_path *wanted, int attempt)
{
    const struct kt_format *format = kt_format_of(wanted->text);
    size_t stem = wanted->bytes - (format ? strlen(format->extension) : 0);
    int number = attempt + wanted->has_pid;
    char pid[16] = "", count[16] = "";

    if (!wanted->has_pid)
        snprintf(pid, sizeof pid, "-%d", getpid());
    if (number > 1)
        snprintf(count, sizeof count, "-%d", number);
    path->bytes = (size_t)snprintf(path->text, sizeof path->text, "%.*s%s%s%s", (int)stem,
                                   wanted->text, pid, count, wanted->text + stem);
    return path->bytes < sizeof path->text;
}

static bool take_name(const struct kt_file_set *set, struct kt_report_file *file)
{
    /* Whoever names a file by pid wants each process's, and a container has the same pids again. */
    if (file->path.has_pid && kt_file_predates_run(file->destination.path))
        return false;
    return !set->exclusive || kt_file_lock_take(&file->lock, file->destination.path);
}

static int settle_name(struct kt_file_set *set, struct kt_report_file *file)
{
    const struct kt_path wanted = file->path;
    /* One process's files keep like names, even when it could have had some of those it wanted. */
    int first = set->exclusive && set->renamed && !wanted.has_pid;

    for (int attempt = first; attempt < MAX_RENAMES; attempt++) {
        if (attempt && (!rename_path(&file->path, &wanted, attempt) ||
                        kt_destination_find(file->path.text, &file->destination) != 0))
            break;
        if (file->destination.is_stream || !take_name(set, file))
            continue;
        if (attempt && !set->renamed && set->exclusive)
            kt_warn("%s %s; this one writes %s",
                    wanted.has_pid ? "a process with this pid wrote" : "another process has",
                    wanted.text, file->path.text);
        set->renamed |= attempt > 0;
        file->is_settled = true;
        return 0;
    }
    file->path = wanted;
    return EEXIST;
}

/* Writes a byte, to find a full disk, and then fails so that no file is left. */
static bool write_trial(const void *unused, FILE *out)
{
    (void)unused;
    if (fputc('\n', out) != EOF && fflush(out) == 0)
        errno = ECANCELED;
    return false;
}

/* Opening a stream would give its reader an end of file, so only a file is tried. */
static int try_destination(struct kt_report_file *file)
{
    int error = kt_destination_find(file->path.text, &file->destination);
    if (!error && !file->destination.is_stream)
        error = kt_destination_save(&file->destination, 0, write_trial, NULL);
    return error == ECANCELED ? 0 : error;
}

static int get_ready(struct kt_file_set *set, struct kt_report_file *file)
{
    if (file->is_settled)
        return 0;
    int error = try_destination(file);
    return error || file->destination.is_stream ? error : settle_name(set, file);
}

void kt_file_set_check(struct kt_file_set *set)
{
    /* A name with a pid has no rival to get ahead of, and a lock leaves a file after a crash. */
    for (struct kt_report_file *file = set->files; file < set->files + set->count; file++)
        keep_error(file, file->path.has_pid ? try_destination(file) : get_ready(set, file));
}

static int save(const struct kt_file_set *set, struct kt_report_file *file,
                const struct kt_profile *profile)
{
    int error = kt_report_save_to(file->format, profile, &file->destination, READER_PATIENCE_MS);
    if (file->is_settled && !error)
        kt_file_stamp(file->destination.path);
    if (file->is_settled && set->exclusive)
        kt_file_lock_renew(&file->lock, file->destination.path, !error);
    return error;
}

int kt_file_set_save(struct kt_file_set *set, const struct kt_profile *profile, unsigned targets)
{
    int last_error = 0;
    for (struct kt_report_file *file = set->files; file < set->files + set->count; file++) {
        int error = get_ready(set, file);
        if (!(targets & (file->destination.is_stream ? KT_TO_STREAMS : KT_TO_FILES)))
            continue;
        keep_error(file, error ? error : save(set, file, profile));
        if (file->error)
            last_error = file->error;
    }
    return last_error;
}
