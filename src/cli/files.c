#include "cli/files.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/message.h"
#include "core/model/fold.h"
#include "report/formats/text/layout.h"
#include "report/json/read_ahead.h"
#include "report/merge/merge.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The list takes over the path. */
static void push(struct kt_paths *paths, char *path)
{
    paths->items = reallocarray(paths->items, paths->count + 1, sizeof *paths->items);
    kt_require_memory(paths->items);
    paths->items[paths->count++] = path;
}

void kt_paths_free(struct kt_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (struct kt_paths){0};
}

/* A hidden file may be a report that is still being written. */
static int is_report(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && kt_format_of(entry->d_name) == kt_format_of(".json");
}

/* Each expand_ function returns NULL, or why it found nothing. */
static const char *expand_folder(struct kt_paths *paths, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_report, versionsort);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";

    if (count < 0)
        return strerror(errno);
    for (int i = 0; i < count; i++) {
        push(paths, kt_text("%s%s%s", folder, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count ? NULL : "the folder holds no .json report";
}

static const char *expand_pattern(struct kt_paths *paths, const char *pattern)
{
    glob_t found = {0};
    bool matched = glob(pattern, 0, NULL, &found) == 0;

    for (size_t i = 0; matched && i < found.gl_pathc; i++)
        push(paths, kt_text("%s", found.gl_pathv[i]));
    globfree(&found);
    return matched ? NULL : "no file matches";
}

static const char *expand_item(struct kt_paths *paths, const char *item)
{
    struct stat status = {0};

    if (strcmp(item, "-") != 0 && stat(item, &status) != 0)
        return strpbrk(item, "*?[") ? expand_pattern(paths, item) : strerror(errno);
    if (S_ISDIR(status.st_mode))
        return expand_folder(paths, item);
    push(paths, kt_text("%s", item));
    return NULL;
}

bool kt_paths_add(struct kt_paths *paths, const char *word, bool warns)
{
    char *copy = kt_text("%s", word), *rest = copy;
    bool is_list = strchr(word, ',') && word[strspn(word, ", \t\r\n")] && access(word, F_OK) != 0;
    bool found_all = true;

    for (const char *item = is_list ? kt_next_in_list(&rest) : word; item;
         item = is_list ? kt_next_in_list(&rest) : NULL) {
        const char *cause = expand_item(paths, item);
        if (cause && warns)
            kt_warn("%s: %s", *item ? item : "''", cause);
        found_all &= !cause;
    }
    free(copy);
    return found_all;
}

bool kt_inputs_of(const struct kt_arguments *arguments, struct kt_paths *inputs)
{
    if (!arguments->operand_count) {
        kt_usage_error(arguments->command, "name a JSON report to read");
        return false;
    }
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!kt_paths_add(inputs, arguments->operands[i], true))
            return false;
    return true;
}

/* The same for every name of one file; 0 when there is no such file. */
static uint64_t identity_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return kt_hash(&status.st_ino, sizeof status.st_ino, status.st_dev);
}

void kt_paths_drop_repeats(struct kt_paths *paths)
{
    struct kt_map seen = {.count = 0};
    size_t count = paths->count;

    paths->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t identity = identity_of(paths->items[i]);
        if (identity && kt_map_get(&seen, identity)) {
            free(paths->items[i]);
            continue;
        }
        kt_require_memory(kt_map_put(&seen, identity, paths));
        paths->items[paths->count++] = paths->items[i];
    }
    kt_map_free(&seen);
}

static bool read_report(const char *path, struct kt_profile *profile, struct kt_error *error)
{
    return kt_report_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, profile, error);
}

bool kt_load(const char *path, struct kt_profile *profile)
{
    struct kt_error error;
    if (read_report(path, profile, &error))
        return true;
    kt_warn("%s: %s", path, error.message);
    return false;
}

struct progress {
    uint64_t due_ns;
    bool on_terminal, needs_erasing;
};

/* A terminal gets one line that changes, and a log a new line now and then. */
static void show_progress(struct progress *progress, size_t done, size_t count)
{
    if (kt_now_ns() < progress->due_ns)
        return;
    fprintf(stderr, "%sktrace: merged %zu of %zu reports%s", progress->on_terminal ? "\r" : "",
            done, count, progress->on_terminal ? "" : "\n");
    progress->needs_erasing = progress->on_terminal;
    progress->due_ns = kt_now_ns() + (progress->on_terminal ? 100 * KT_MILLISECOND : 2 * KT_SECOND);
}

bool kt_load_merged(const struct kt_paths *paths, size_t fold_above, struct kt_profile *profile)
{
    struct progress progress = {kt_now_ns() + KT_SECOND / 2, isatty(STDERR_FILENO)};
    struct kt_read_ahead reader = {paths->items, paths->count, read_report};
    struct kt_merge *merge = kt_merge_new();
    const char *refused = NULL;
    struct kt_error error;

    kt_require_memory(merge);
    for (size_t i = 0; !refused && i < paths->count; i++) {
        struct kt_profile input;
        bool was_read = kt_read_ahead_next(&reader, &input, &error);
        /* Folding the sum would be enough, but the unfolded inputs might not fit in it. */
        kt_require_memory(!was_read || kt_profile_fold(&input, fold_above));
        if (!was_read || !kt_merge_add(merge, &input, &error))
            refused = paths->items[i];
        kt_profile_free(&input);
        show_progress(&progress, i + 1, paths->count);
    }
    kt_read_ahead_stop(&reader);
    if (progress.needs_erasing)
        fputs("\r\033[K", stderr);
    if (refused)
        kt_warn("%s: %s", refused, error.message);
    else
        kt_require_memory(kt_merge_finish(merge, profile) && kt_profile_fold(profile, fold_above));
    kt_merge_free(merge);
    return !refused;
}

/* "a.txt,b.json" is two files, as it is for `ktrace run`, and "a,b.json" is one. */
static void add_outputs(struct kt_paths *outputs, const char *word)
{
    char *copy = kt_text("%.*s", (int)strcspn(word, ","), word);
    bool is_list = kt_format_of_output(copy);

    free(copy);
    copy = kt_text("%s", word);
    if (!is_list) {
        push(outputs, copy);
        return;
    }
    for (char *rest = copy, *item; (item = kt_next_in_list(&rest));)
        push(outputs, kt_text("%s", item));
    free(copy);
}

struct kt_paths kt_outputs_of(const struct kt_arguments *arguments)
{
    struct kt_paths outputs = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].flag && arguments->items[i].flag->letter == 'o')
            add_outputs(&outputs, arguments->items[i].text);
    return outputs;
}

bool kt_check_no_overwrite(const struct kt_paths *inputs, const struct kt_paths *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        uint64_t identity = identity_of(outputs->items[i]);
        for (size_t j = 0; identity && j < inputs->count; j++) {
            if (identity == identity_of(inputs->items[j])) {
                kt_warn("%s: it is also an input; remove it, or choose another name or folder",
                        outputs->items[i]);
                return false;
            }
        }
    }
    return true;
}

bool kt_check_format(const struct kt_command *command, const char *path)
{
    if (kt_format_of_output(path))
        return true;
    kt_usage_error(command, "%.500s: expected one of the extensions %s", path, kt_format_list());
    return false;
}

bool kt_check_formats(const struct kt_command *command, const struct kt_paths *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (!kt_check_format(command, outputs->items[i]))
            return false;
    return true;
}

bool kt_check_saved(const char *path, int cause)
{
    if (cause)
        kt_warn("%s: %s", path, strerror(cause));
    return !cause;
}

bool kt_top_of(const struct kt_arguments *arguments, size_t *top)
{
    if (!kt_count_of(arguments, "top", top))
        return false;
    if (!*top && kt_has_flag(arguments, "top"))
        *top = SIZE_MAX;
    return true;
}

void kt_print_report(const struct kt_format *format, const struct kt_profile *profile,
                     struct kt_view_options options)
{
    options.columns = kt_columns_of(STDOUT_FILENO);
    kt_require_memory(kt_report_write(format, profile, &options, stdout));
}

bool kt_stdout_has_colour(void)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
