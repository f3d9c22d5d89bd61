#include "cli/files.h"
#include "cli/subcommands.h"
#include "core/model/options.h"
#include "report/report.h"

static const struct kt_flag *flags(void)
{
    static const struct kt_flag table[] = {
        {"output", "FILE", "write this file, in its extension's format; may be repeated",
         .word = KT_WORD_FILE, .letter = 'o'},
        {"top", "N", "print the N largest rows of each table; 0 is all", "10", .letter = 'n'},
        {"fold-above", "N", "fold more than N numbered scopes into one; 0 never folds",
         KT_DEFAULT_FOLD_ABOVE},
        {"quiet", NULL, "print no table", .letter = 'q'},
        {0},
    };
    return table;
}

static int run(const struct kt_arguments *arguments)
{
    struct kt_paths inputs = {0}, outputs = kt_outputs_of(arguments);
    struct kt_view_options options = {0};
    struct kt_profile sum = {0};

    bool merged = kt_top_of(arguments, &options.top) &&
                  kt_count_of(arguments, "fold-above", &options.fold_above) &&
                  kt_check_formats(arguments->command, &outputs) &&
                  kt_inputs_of(arguments, &inputs) && kt_check_no_overwrite(&inputs, &outputs) &&
                  kt_load_merged(&inputs, options.fold_above, &sum);
    bool saved = merged;
    for (size_t i = 0; merged && i < outputs.count; i++)
        saved &= kt_check_saved(outputs.items[i], kt_report_save(&sum, NULL, outputs.items[i]));
    if (merged && !kt_has_flag(arguments, "quiet"))
        kt_print_report(kt_format_of(".txt"), &sum, options);
    kt_profile_free(&sum);
    kt_paths_free(&outputs);
    kt_paths_free(&inputs);
    return saved ? KT_EXIT_OK : KT_EXIT_USAGE;
}

const struct kt_command kt_merge_command = {
    .name = "merge",
    .summary = "add up the reports of several ranks or runs",
    .usage = "[OPTIONS] REPORT.json... -o OUT.json",
    .about = "Adds up calls, totals and histograms exactly, and prints each kernel's spread over "
             "the ranks and the straggler, which the others wait for. The result is a report like "
             "any other, and can be merged again.\n"
             "A folder stands for the .json reports in it. A merge that takes long shows its "
             "progress on stderr.",
    .statuses = "The exit status is 0, or 2 for a usage or input error.",
    .examples = "ktrace merge ranks/ -o job.json -o job.html",
    .operands = KT_WORD_FILE,
    .flags = flags,
    .run = run,
};
