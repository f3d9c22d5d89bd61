#include "output/file_set.h"

#include "base/message.h"
#include "report/report.h"
#include "report/save.h"

#include <string.h>
#include <unistd.h>

/* Far more processes than can have one name and one pid. */
enum { MAX_RENAMES = 100000 };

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
    struct kt_path path;
    const char *fault = kt_pattern_expand(pattern, process, folder, &path), *formats = "";
    int shown = pattern.bytes < 200 ? pattern.bytes : 200;

    if (!fault && !kt_format_of(path.text)) {
        fault = "its extension must be one of ";
        formats = kt_format_list();
    }
    if (!fault && set->count == KT_MAX_REPORT_FILES)
        fault = "there can be at most 16 files";
    if (fault) {
        kt_warn("the output %.*s is ignored: %s%s", shown, pattern.text, fault, formats);
        return false;
    }
    if (path.lacks_variable)
        kt_warn("the output %.*s names a variable that is not set", shown, pattern.text);
    if (!is_listed(set, path.text))
        set->files[set->count++] = (struct kt_report_file){.path = path};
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

static void keep_error(struct kt_report_file *file, int error)
{
    if (error && error != file->error)
        kt_warn("cannot write %s: %s", file->path.text, strerrordesc_np(error));
    file->error = error;
}

/* After run.json come run-PID.json, run-PID-2.json and so on. False when it does not fit. */
static bool rename_path(struct kt_path *path, const struct kt_path *wanted, int attempt)
{
    size_t stem = wanted->bytes - strlen(kt_format_of(wanted->text)->extension);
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

static int lock_name(struct kt_file_set *set, struct kt_report_file *file)
{
    const struct kt_path wanted = file->path;

    /* One process's files keep like names, even when it could have had some of those it wanted. */
    for (int attempt = set->renamed && !wanted.has_pid; attempt < MAX_RENAMES; attempt++) {
        if (attempt && !rename_path(&file->path, &wanted, attempt))
            break;
        if (kt_file_lock_take(&file->lock, file->path.text)) {
            if (attempt && !set->renamed)
                kt_warn("another process has %s; this one writes %s", wanted.text, file->path.text);
            set->renamed |= attempt > 0;
            file->locked = true;
            return 0;
        }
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

static int try_folder(const struct kt_report_file *file)
{
    int error = kt_file_save(file->path.text, write_trial, NULL);
    return error == ECANCELED ? 0 : error;
}

static int get_ready(struct kt_file_set *set, struct kt_report_file *file)
{
    if (file->locked || !set->exclusive)
        return 0;
    int error = try_folder(file);
    return error ? error : lock_name(set, file);
}

void kt_file_set_check(struct kt_file_set *set)
{
    /* A name with a pid has no rival to get ahead of, and a lock leaves a file after a crash. */
    for (struct kt_report_file *file = set->files; file < set->files + set->count; file++)
        keep_error(file, file->path.has_pid ? try_folder(file) : get_ready(set, file));
}

int kt_file_set_save(struct kt_file_set *set, const struct kt_profile *profile)
{
    int last_error = 0;
    for (struct kt_report_file *file = set->files; file < set->files + set->count; file++) {
        int error = get_ready(set, file);
        if (!error)
            error = kt_report_save(profile, NULL, file->path.text);
        if (file->locked)
            kt_file_lock_renew(&file->lock, file->path.text, !error);
        keep_error(file, error);
        if (error)
            last_error = error;
    }
    return last_error;
}
