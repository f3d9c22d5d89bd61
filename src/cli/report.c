#include "report/report.h"

#include "cli/files.h"
#include "cli/subcommands.h"
#include "core/model/options.h"

static const struct kt_flag *flags(void)
{
    /* The choices are in the order of enum kt_sort, kt_grouping and kt_shown. */
    static const struct kt_flag table[] = {
        {"output", "FILE", "write this file, in its extension's format; may be repeated",
         .word = KT_WORD_FILE, .letter = 'o'},
        {"format", "txt|md|csv|json|html|prom|folded|trace.json", "the format for standard output",
         "txt", .letter = 'f'},
        {"sort", "total|calls|mean|min|max|p50|p99|name", "the order of the rows", "total",
         .letter = 's'},
        {"top", "N", "show N rows of each table, where text has the largest few; 0 is all",
         .letter = 'n'},
        {"full", NULL, "print every row, and the largest kernels in detail"},
        {"kernel", "REGEX", "print the details of kernels whose name or symbol matches",
         .letter = 'k'},
        {"group", KT_GROUPING_WORDS,
         "what a row stands for: a family is all instances of one template; a line, module or op "
         "is Python's",
         "kernel", .letter = 'g'},
        {"rows", "kernels|operations|all",
         "list kernels, or operations (copies, fills, passes and rays), or all; by default all, "
         "but only kernels in a .csv of kernels"},
        {"filter", "REGEX", "keep only kernels whose name or symbol matches"},
        {"include", "REGEX", "the same as --filter", .same_as = "filter"},
        {"exclude", "REGEX", "leave out kernels whose name or symbol matches"},
        {"fold-above", "N", "fold more than N numbered scopes into one; 0 never folds",
         KT_DEFAULT_FOLD_ABOVE},
        {0},
    };
    return table;
}

/* Held to the same limits as KTRACE_INCLUDE. */
static bool pattern_of(const struct kt_arguments *arguments, const char *flag, const char **pattern)
{
    const struct kt_option *option = kt_options;
    while (option->offset != offsetof(struct kt_settings, include))
        option++;

    *pattern = kt_value_of(arguments, flag);
    return !*pattern || kt_option_accepts(option, *pattern) ||
           kt_refuse_value(arguments, flag, option->type->expected);
}

static bool extent_of(const struct kt_arguments *arguments, struct kt_view_options *options)
{
    if (!kt_has_flag(arguments, "kernel")) {
        options->extent = kt_has_flag(arguments, "full") ? KT_EVERYTHING : KT_LARGEST_ROWS;
        return true;
    }
    if (options->include || options->grouping != KT_BY_KERNEL) {
        kt_usage_error(arguments->command, "--kernel picks the rows itself: leave out %s",
                       options->include ? "--filter" : "--group");
        return false;
    }
    options->extent = KT_DETAILS_ONLY;
    return pattern_of(arguments, "kernel", &options->include);
}

static bool view_options_of(const struct kt_arguments *arguments, struct kt_view_options *options)
{
    int sort = 0, grouping = 0, rows = -1;
    if (!kt_choice_of(arguments, "sort", &sort) || !kt_choice_of(arguments, "group", &grouping) ||
        !kt_choice_of(arguments, "rows", &rows))
        return false;
    *options = (struct kt_view_options){
        .sort = sort, .grouping = grouping, .shown = KT_SHOW_KERNELS + rows};
    return kt_top_of(arguments, &options->top) &&
           kt_count_of(arguments, "fold-above", &options->fold_above) &&
           pattern_of(arguments, "filter", &options->include) &&
           pattern_of(arguments, "exclude", &options->exclude) && extent_of(arguments, options);
}

static bool stdout_format_of(const struct kt_arguments *arguments, const struct kt_format **format)
{
    int choice;
    char extension[32] = ".";
    if (!kt_choice_of(arguments, "format", &choice))
        return false;
    sscanf(kt_value_of(arguments, "format"), "%30s", extension + 1);
    *format = kt_format_of(extension);
    return kt_check_format(arguments->command, extension);
}

static bool write_all(const struct kt_profile *profile, const struct kt_view_options *options,
                      const struct kt_paths *outputs, const struct kt_format *stdout_format)
{
    bool saved = true;

    if (stdout_format)
        kt_print_report(stdout_format, profile, *options);
    for (size_t i = 0; i < outputs->count; i++)
        saved &=
            kt_check_saved(outputs->items[i], kt_report_save(profile, options, outputs->items[i]));
    return saved;
}

static int run(const struct kt_arguments *arguments)
{
    struct kt_paths inputs = {0}, outputs = kt_outputs_of(arguments);
    struct kt_profile profile = {0};
    struct kt_view_options options;
    const struct kt_format *format;

    bool done = view_options_of(arguments, &options) && stdout_format_of(arguments, &format) &&
                kt_check_formats(arguments->command, &outputs) &&
                kt_inputs_of(arguments, &inputs) && kt_check_no_overwrite(&inputs, &outputs) &&
                (inputs.count > 1 ? kt_load_merged(&inputs, options.fold_above, &profile)
                                  : kt_load(inputs.items[0], &profile)) &&
                write_all(&profile, &options, &outputs,
                          !outputs.count || kt_has_flag(arguments, "format") ? format : NULL);
    kt_profile_free(&profile);
    kt_paths_free(&outputs);
    kt_paths_free(&inputs);
    return done ? KT_EXIT_OK : KT_EXIT_USAGE;
}

const struct kt_command kt_report_command = {
    .name = "report",
    .summary = "sort, filter and group a report, or convert it to another format",
    .usage = "[OPTIONS] REPORT.json...",
    .about = "Prints where a step's time goes, what to try, and the largest rows of each table; or "
             "writes the JSON report in other formats. Several reports, or a folder of them, are "
             "added up first. - is standard input.\n"
             "--sort, --top and --group shape the tables: .txt, .md and .csv. The filters apply "
             "to every format, and take POSIX extended regular expressions. Shares stay those of "
             "the whole run.",
    .statuses = "The exit status is 0, or 2 for a usage or input error.",
    .examples = "ktrace report profile.json --group line\n"
                "ktrace report profile.json --kernel softmax\n"
                "ktrace report profile.json --sort p99 --top 20\n"
                "ktrace report profile.json --group family --filter 'gemm|conv'\n"
                "ktrace report profile.json -o profile.html",
    .operands = KT_WORD_FILE,
    .flags = flags,
    .run = run,
};
