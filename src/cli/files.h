/* The reports that a command reads, and the files that it writes. */
#pragma once

#include "cli/command.h"
#include "report/report.h"

/* All zero is empty. */
struct kt_paths {
    char **items;
    size_t count;
};

/* A word names a file, a folder of JSON reports, a pattern with * or ?, or several of these with
 * commas between. False when some part of it names nothing, after a message if it `warns`. */
bool kt_paths_add(struct kt_paths *paths, const char *word, bool warns);

/* kt_paths_add() for every operand, of which there must be one. */
bool kt_inputs_of(const struct kt_arguments *arguments, struct kt_paths *inputs);

/* Drops each path that names the same file as an earlier one. */
void kt_paths_drop_repeats(struct kt_paths *paths);

void kt_paths_free(struct kt_paths *paths);

/* False after a message that names the file and the cause. "-" is standard input. */
bool kt_load(const char *path, struct kt_profile *profile);

/* The merge of the files, with progress on stderr when it takes long. False after a message. */
bool kt_load_merged(const struct kt_paths *paths, size_t fold_above, struct kt_profile *profile);

/* The values of every --output. */
struct kt_paths kt_outputs_of(const struct kt_arguments *arguments);

/* False after a message when an output is also an input, which writing it would destroy. */
bool kt_check_no_overwrite(const struct kt_paths *inputs, const struct kt_paths *outputs);

/* False after a message when some output's extension names no format of a report. */
bool kt_check_format(const struct kt_command *command, const char *path);
bool kt_check_formats(const struct kt_command *command, const struct kt_paths *outputs);

/* Takes 0, or the errno of saving the file. False after a message. */
bool kt_check_saved(const char *path, int cause);

/* The value of --top for a view, where 0 stands for the usual rows and not for all. */
bool kt_top_of(const struct kt_arguments *arguments, size_t *top);

/* To standard output, and as wide as the terminal there. */
void kt_print_report(const struct kt_format *format, const struct kt_profile *profile,
                     struct kt_view_options options);

/* Only on a terminal, and not under NO_COLOR. */
bool kt_stdout_has_colour(void);
