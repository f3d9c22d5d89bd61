#include "base/message.h"
#include "cli/files.h"
#include "cli/subcommands.h"
#include "report/diff/compare.h"
#include "report/diff/write/write.h"
#include "report/formats/html/html.h"
#include "report/formats/text/layout.h"
#include "report/report.h"
#include "report/save.h"

#include <string.h>
#include <unistd.h>

/* In the order of --format's choices. */
enum form { TEXT, MARKDOWN, JSON, HTML, FORM_COUNT };
static const char *const extensions[FORM_COUNT] = {".txt", ".md", ".json", ".html"};

/* In the order of --group's choices. */
static const enum kt_grouping groupings[] = {KT_BY_KERNEL, KT_BY_LINE, KT_BY_MODULE, KT_BY_OP,
                                             KT_BY_CATEGORY};
static const char *const gate_flags[KT_GATE_COUNT] = {"fail-above", "fail-total-above"};

static const struct kt_flag *flags(void)
{
    static const struct kt_flag table[] = {
        {"fail-total-above", "PERCENT",
         "exit with 1 when GPU time per step, or per run with no steps, grew by more than this"},
        {"fail-above", "PERCENT",
         "exit with 1 when a kernel's or a pass's time per call grew by more than this, and than "
         "its noise"},
        {"min-share", "PERCENT", "a kernel with less of the time than this cannot fail", "1%"},
        {"group", "kernel|line|module|op|category", "compare the time of each of these", "kernel",
         .letter = 'g'},
        {"vs", NULL, "stands between the runs before and the runs after"},
        {"output", "FILE", "also write this .txt, .md, .json or .html file; may be repeated",
         .word = KT_WORD_FILE, .letter = 'o'},
        {"format", "txt|md|json|html", "the format for standard output", "txt", .letter = 'f'},
        {"top", "N", "in tables, show at most N rows of each verdict; 0 is all", "20",
         .letter = 'n'},
        {0},
    };
    return table;
}

struct document {
    const struct kt_diff *diff;
    enum form form;
    struct kt_diff_style style;
};

static bool write_document(const void *context, FILE *out)
{
    const struct document *document = context;
    if (document->form == TEXT)
        return kt_diff_write_text(document->diff, &document->style, out);
    if (document->form == MARKDOWN)
        return kt_diff_write_markdown(document->diff, &document->style, out);
    if (document->form == JSON)
        return kt_diff_write_json(document->diff, out);
    return kt_html_write_diff(document->diff, out);
}

/* FORM_COUNT when a diff has no such form. */
static enum form form_of(const char *path)
{
    const struct kt_format *format = kt_format_of_output(path);
    enum form form = TEXT;
    while (form < FORM_COUNT && !(format && strcmp(format->extension, extensions[form]) == 0))
        form++;
    return form;
}

struct request {
    struct kt_paths inputs[KT_SIDE_COUNT], outputs;
    const char *first_words[KT_SIDE_COUNT];
    size_t word_counts[KT_SIDE_COUNT];
    struct kt_diff_options options;
    size_t top;
    int stdout_form;
};

static bool read_sides(const struct kt_arguments *arguments, struct request *request)
{
    bool has_divider = kt_has_flag(arguments, "vs"), found = true;
    enum kt_side side = KT_BEFORE;

    if (!has_divider && arguments->operand_count > KT_SIDE_COUNT) {
        kt_usage_error(arguments->command, "put --vs between the runs before and the runs after");
        return false;
    }
    for (size_t i = 0; i < arguments->count; i++) {
        const struct kt_argument *item = &arguments->items[i];
        if (!item->flag && !request->word_counts[side]++)
            request->first_words[side] = item->text;
        if (!item->flag)
            found &= kt_paths_add(&request->inputs[side], item->text, true);
        if (item->flag ? strcmp(item->flag->name, "vs") == 0 : !has_divider)
            side = KT_AFTER;
    }
    if (request->word_counts[KT_BEFORE] && request->word_counts[KT_AFTER])
        return found;
    kt_usage_error(arguments->command, "name the reports from before and from after");
    return false;
}

static bool read_options(const struct kt_arguments *arguments, struct kt_diff_options *options)
{
    int choice = 0;

    for (size_t i = 0; i < KT_GATE_COUNT; i++) {
        options->gates[i].enabled = kt_has_flag(arguments, gate_flags[i]);
        if (!kt_percentage_of(arguments, gate_flags[i], &options->gates[i].limit))
            return false;
    }
    if (!kt_choice_of(arguments, "group", &choice))
        return false;
    options->grouping = groupings[choice];
    return kt_percentage_of(arguments, "min-share", &options->min_share);
}

static bool read_request(const struct kt_arguments *arguments, struct request *request)
{
    request->outputs = kt_outputs_of(arguments);
    for (size_t i = 0; i < request->outputs.count; i++) {
        if (form_of(request->outputs.items[i]) == FORM_COUNT) {
            kt_usage_error(arguments->command, "%.500s: a diff is .txt, .md, .json or .html",
                           request->outputs.items[i]);
            return false;
        }
    }
    return read_options(arguments, &request->options) &&
           kt_count_of(arguments, "top", &request->top) &&
           kt_choice_of(arguments, "format", &request->stdout_form) &&
           read_sides(arguments, request) &&
           kt_check_no_overwrite(&request->inputs[KT_BEFORE], &request->outputs) &&
           kt_check_no_overwrite(&request->inputs[KT_AFTER], &request->outputs);
}

static bool add_runs(struct kt_comparison *comparison, enum kt_side side, struct kt_paths *paths)
{
    /* One run given twice would pass for two that agree, and shrink the noise. */
    kt_paths_drop_repeats(paths);
    for (size_t i = 0; i < paths->count; i++) {
        struct kt_profile profile;
        if (!kt_load(paths->items[i], &profile))
            return false;
        kt_require_memory(kt_comparison_add(comparison, side, &profile));
        kt_profile_free(&profile);
    }
    return true;
}

static bool compare(struct request *request, struct kt_diff *diff)
{
    struct kt_comparison *comparison = kt_comparison_new(&request->options);
    kt_require_memory(comparison);

    bool loaded = add_runs(comparison, KT_BEFORE, &request->inputs[KT_BEFORE]) &&
                  add_runs(comparison, KT_AFTER, &request->inputs[KT_AFTER]);
    if (loaded)
        kt_require_memory(kt_comparison_finish(comparison, diff));
    for (size_t side = 0; loaded && side < KT_SIDE_COUNT; side++)
        diff->sides[side].label =
            kt_text(request->word_counts[side] > 1 ? "%s and %zu more" : "%s",
                    request->first_words[side], request->word_counts[side] - 1);
    kt_comparison_free(comparison);
    return loaded;
}

static int publish(const struct request *request, const struct kt_diff *diff)
{
    struct document document = {diff, .style.top = request->top};
    bool saved = true;

    for (size_t i = 0; i < request->outputs.count; i++) {
        const char *path = request->outputs.items[i];
        document.form = form_of(path);
        saved &= kt_check_saved(path, kt_file_save(path, write_document, &document));
    }
    document.form = request->stdout_form;
    document.style.colour = kt_stdout_has_colour();
    document.style.columns = kt_columns_of(STDOUT_FILENO);
    kt_require_memory(write_document(&document, stdout));

    if (diff->rulings[KT_ROW_GATE].outcome == KT_UNKNOWN)
        kt_warn("no kernel is timed in both %s and %s", diff->sides[KT_BEFORE].label,
                diff->sides[KT_AFTER].label);
    if (diff->rulings[KT_TOTAL_GATE].outcome == KT_UNKNOWN)
        kt_warn("--fail-total-above cannot decide: %s", diff->rulings[KT_TOTAL_GATE].reason);
    return saved ? kt_diff_exit_status(diff) : KT_EXIT_USAGE;
}

static int run(const struct kt_arguments *arguments)
{
    struct request request = {0};
    struct kt_diff diff = {0};
    int status = KT_EXIT_USAGE;

    if (read_request(arguments, &request) && compare(&request, &diff))
        status = publish(&request, &diff);
    kt_diff_free(&diff);
    kt_paths_free(&request.inputs[KT_BEFORE]);
    kt_paths_free(&request.inputs[KT_AFTER]);
    kt_paths_free(&request.outputs);
    return status;
}

const struct kt_command kt_diff_command = {
    .name = "diff",
    .summary = "show what got slower or faster, and fail a build on that",
    .usage = "[OPTIONS] BEFORE AFTER\n"
             "[OPTIONS] BEFORE.json... --vs AFTER.json...",
    .about = "Compares wall time and GPU time per step, so the runs may differ in length, and "
             "accounts for the change: kernels that are slower, more frequent, new or gone, then "
             "copies, passes and idle time. With no steps it compares whole runs.\n"
             "It then compares the time per call of each kernel and operation, shape by shape and "
             "without one-off calls, and says whether the change exceeds the noise. Kernels pair "
             "even when a hash in their name changed. When a compiler has renamed them all, "
             "--group still pairs lines, modules, operators or categories.\n"
             "--fail-total-above catches any growth in GPU time. --fail-above catches one kernel "
             "or pass that slowed down, and never fails for copies, fills, new kernels or more "
             "calls.\n"
             "A side is a report, a folder of reports, a quoted pattern or a list with commas. "
             "Each report is one run. With several runs, the noise between runs is measured "
             "rather than assumed.",
    .statuses = "The exit status is 1 when a gate fails; 2 for a usage or input error, or when a "
                "gate cannot decide, as for runs with no steps that differ in length; and 0 "
                "otherwise.",
    .examples = "ktrace diff before.json after.json\n"
                "ktrace diff eager.json compiled.json --group module\n"
                "ktrace diff main/ branch/ --fail-total-above 5% --fail-above 10% -o diff.md",
    .operands = KT_WORD_FILE,
    .flags = flags,
    .run = run,
};
