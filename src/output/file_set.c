#include "output/file_set.h"

#include "base/message.h"
#include "report/report.h"
#include "report/save.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Far more processes than can have one name and one pid. */
enum { MAX_RENAMES = 100000 };

static bool is_listed(const struct kt_outputs *outputs, const char *path)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (strcmp(outputs->files[i].path.text, path) == 0)
            return true;
    return false;
}

static bool add_output(struct kt_outputs *outputs, struct kt_pattern pattern,
                       const struct kt_process *process, const char *folder)
{
    struct kt_path path;
    const char *fault = kt_pattern_expand(pattern, process, folder, &path), *formats = "";
    int shown = pattern.bytes < 200 ? pattern.bytes : 200;

    if (!fault && !kt_format_of(path.text)) {
        fault = "its extension must be one of ";
        formats = kt_format_list();
    }
    if (!fault && outputs->count == KT_MAX_OUTPUTS)
        fault = "there can be at most 16 files";
    if (fault) {
        kt_warn("the output %.*s is ignored: %s%s", shown, pattern.text, fault, formats);
        return false;
    }
    if (path.lacks_variable)
        kt_warn("the output %.*s names a variable that is not set", shown, pattern.text);
    if (!is_listed(outputs, path.text))
        outputs->files[outputs->count++] = (struct kt_output){.path = path};
    return true;
}

bool kt_outputs_read(struct kt_outputs *outputs, const char *patterns,
                     const struct kt_process *process, const char *folder)
{
    struct kt_pattern pattern;
    bool all_good = true;

    outputs->count = 0;
    outputs->renamed = false;
    while (kt_pattern_next(&patterns, &pattern))
        all_good &= add_output(outputs, pattern, process, folder);
    return all_good;
}

static void set_error(struct kt_output *output, int error)
{
    if (error && error != output->error)
        kt_warn("cannot write %s: %s", output->path.text, strerrordesc_np(error));
    output->error = error;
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

static int claim(struct kt_outputs *outputs, struct kt_output *output)
{
    const struct kt_path wanted = output->path;

    /* One process's files keep like names, even when it could have had some of those it wanted. */
    for (int attempt = outputs->renamed && !wanted.has_pid; attempt < MAX_RENAMES; attempt++) {
        if (attempt && !rename_path(&output->path, &wanted, attempt))
            break;
        if (kt_claim_take(&output->claim, output->path.text)) {
            if (attempt && !outputs->renamed)
                kt_warn("another process has %s; this one writes %s", wanted.text,
                        output->path.text);
            outputs->renamed |= attempt > 0;
            output->claimed = true;
            return 0;
        }
    }
    output->path = wanted;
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

static int try_folder(const struct kt_output *output)
{
    int error = kt_file_save(output->path.text, write_trial, NULL);
    return error == ECANCELED ? 0 : error;
}

static int get_ready(struct kt_outputs *outputs, struct kt_output *output)
{
    if (output->claimed || !outputs->exclusive)
        return 0;
    int error = try_folder(output);
    return error ? error : claim(outputs, output);
}

void kt_outputs_check(struct kt_outputs *outputs)
{
    /* A name with a pid has no rival to get ahead of, and a claim leaves a file after a crash. */
    for (struct kt_output *file = outputs->files; file < outputs->files + outputs->count; file++)
        set_error(file, file->path.has_pid ? try_folder(file) : get_ready(outputs, file));
}

int kt_outputs_save(struct kt_outputs *outputs, const struct kt_profile *profile)
{
    int last_error = 0;
    for (struct kt_output *file = outputs->files; file < outputs->files + outputs->count; file++) {
        int error = get_ready(outputs, file);
        if (!error)
            error = kt_report_save(profile, file->path.text);
        if (file->claimed)
            kt_claim_renew(&file->claim, file->path.text, !error);
        set_error(file, error);
        if (error)
            last_error = error;
    }
    return last_error;
}
