#include "core/model/options.h"

#include "base/message.h"
#include "base/parse.h"
#include "base/thread.h"

#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "KTRACE_"
#define MAX_TEXT_BYTES 4096
#define REGCOMP_STACK_BYTES ((size_t)8 << 20)
#define USUAL_TIMELINE_EVENTS 100000

bool kt_parse_budget(const char *text, struct kt_budget *budget)
{
    struct kt_budget read = {0};
    bool has_share = false, has_allowance = false;

    if (kt_is_word(text, "all")) {
        *budget = (struct kt_budget){.all = true};
        return true;
    }
    do {
        double number, unit_ns;
        if (!kt_take_number(&text, &number))
            return false;
        if (!has_share && number <= 100 && kt_take_word(&text, "%")) {
            has_share = true;
            read.share = number / 100;
        } else if (!has_allowance && kt_take_time_unit(&text, &unit_ns) &&
                   number * unit_ns <= KT_LONGEST_DURATION_NS) {
            has_allowance = true;
            read.allowance_ns = (uint64_t)round(number * unit_ns);
        } else {
            return false;
        }
    } while (kt_take_word(&text, "+"));
    if (*text)
        return false;
    *budget = read;
    return true;
}

static bool parse_switch(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    return kt_parse_switch(text, field);
}

static bool parse_duration(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    return kt_parse_duration(text, field);
}

static bool parse_number(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    return kt_parse_number(text, field);
}

static bool parse_count(const struct kt_option *option, const char *text, void *field)
{
    double number;
    if (!kt_parse_number(text, &number) || number != floor(number) || number > (double)option->max)
        return false;
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

static bool parse_budget(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    return kt_parse_budget(text, field);
}

static bool parse_overlap(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    bool keep = kt_is_word(text, "keep");
    if (!keep && !kt_is_word(text, "split"))
        return false;
    *(bool *)field = keep;
    return true;
}

static bool parse_text(const struct kt_option *option, const char *text, void *field)
{
    (void)option;
    *(const char **)field = text;
    return true;
}

/* regcomp expands counted repeats and recurses on groups, so a short text can exhaust memory. */
static bool is_tame_pattern(const char *text)
{
    double repeats = 1;
    size_t groups = 0;
    for (const char *at = text; *at; at++) {
        groups += *at == '(';
        if (*at == '{' || *at == ',')
            repeats *= fmax(1, (double)strtoul(at + 1, NULL, 10));
        if (*at == '+' && at > text && strchr(")+*?}", at[-1]))
            repeats *= 2;
    }
    return repeats <= 1024 && groups <= 64;
}

struct trial {
    const char *pattern;
    bool compiles;
};

static void *try_pattern(void *argument)
{
    struct trial *trial = argument;
    regex_t compiled;

    trial->compiles = regcomp(&compiled, trial->pattern, REG_EXTENDED | REG_NOSUB) == 0;
    if (trial->compiles)
        regfree(&compiled);
    return NULL;
}

static bool parse_pattern(const struct kt_option *option, const char *text, void *field)
{
    struct trial trial = {text};

    /* regcomp recurses, and the thread that launches first may have a small stack. */
    if (is_tame_pattern(text) && !kt_thread_run(try_pattern, &trial, REGCOMP_STACK_BYTES))
        try_pattern(&trial);
    return trial.compiles && parse_text(option, text, field);
}

static const struct kt_option_type
    switch_type = {"0|1", "0 or 1", parse_switch},
    duration_type = {"TIME", "a time such as 500ms, 10s or 2min", parse_duration},
    number_type = {"NUMBER", "a number such as 1500 or 3.5", parse_number},
    count_type = {"N", "a whole number within its limit", parse_count},
    budget_type = {"BUDGET", "all, a share such as 1%, a time such as 1s, or 1s+1%", parse_budget},
    overlap_type = {"split|keep", "split or keep", parse_overlap},
    files_type = {"FILES", "file names", parse_text},
    folder_type = {"FOLDER", "a folder", parse_text},
    pattern_type = {"REGEX", "an extended regular expression of up to 64 groups and 1024 repeats",
                    parse_pattern};

#define FIELD(name) offsetof(struct kt_settings, name)

const struct kt_option kt_options[] = {
    {"KTRACE_OUTPUT", "output", &files_type, FIELD(output), KT_DEFAULT_OUTPUT,
     .help = "report files, separated by commas; the extension picks the format"},
    {"KTRACE_BUDGET", "budget", &budget_type, FIELD(budget), "100ms+1%",
     .help = "how much time ktrace may add to the run"},
    {"KTRACE_INTERVAL", "interval", &duration_type, FIELD(interval_ns), "10s",
     .help = "how often to rewrite the files; 0 is only at the end"},
    {"KTRACE_QUIET", "quiet", &switch_type, FIELD(quiet), "0",
     .help = "drop the summary that goes to stderr at exit"},
    {"KTRACE_ENABLE", "enable", &switch_type, FIELD(enable), "1", .help = "0 starts paused"},
    {"KTRACE_SKIP", "skip", &duration_type, FIELD(skip_ns), "0",
     .help = "leave out this much time after the first launch"},
    {"KTRACE_DURATION", "duration", &duration_type, FIELD(duration_ns), "0",
     .help = "stop recording after this much time; 0 never stops"},
    {"KTRACE_INCLUDE", "include", &pattern_type, FIELD(include),
     .help = "report only kernels whose name or symbol matches"},
    {"KTRACE_EXCLUDE", "exclude", &pattern_type, FIELD(exclude),
     .help = "leave out kernels whose name or symbol matches"},
    {"KTRACE_STEP", "step", &pattern_type, FIELD(step),
     .help = "the kernel or scope that runs once in each step"},
    {"KTRACE_MARK", "mark", &switch_type, FIELD(mark), "0",
     .help = "mark every launch, so that a fault or hang has one suspect"},
    {"KTRACE_CUDA_PROFILER", "cuda-profiler", &switch_type, FIELD(follow_cuda_profiler), "0",
     .help = "record only between cuProfilerStart and cuProfilerStop"},
    {"KTRACE_INHERIT_SCOPES", "inherit-scopes", &switch_type, FIELD(inherit_scopes), "1",
     .help = "let a thread that opens no scopes borrow another's"},
    {"KTRACE_FOLD_ABOVE", "fold-above", &count_type, FIELD(fold_above), KT_DEFAULT_FOLD_ABOVE,
     1000000, .help = "fold more than N numbered scopes into one; 0 never folds"},
    {"KTRACE_PYTHON", "python", &switch_type, FIELD(python), "1",
     .help = "name the Python line, module and operator behind each kernel"},
    {"KTRACE_STACKS", "stacks", &count_type, FIELD(stack_depth), "0", 128,
     .help = "host stack frames to keep for each launch, up to 128"},
    {"KTRACE_TIMELINE", "timeline", &count_type, FIELD(timeline_events), "0", 1000000,
     .help = "timed launches to keep for a timeline, up to 1000000"},
    {"KTRACE_VK_OVERLAP", "vk-overlap", &overlap_type, FIELD(keep_vulkan_overlap), "split",
     .help = "time overlapping dispatches one by one, or keep them as a group"},
    {"KTRACE_SAVE_SHADERS", "save-shaders", &folder_type, FIELD(shader_folder),
     .help = "save each SPIR-V module in this folder"},
    {"KTRACE_PEAK_GFLOPS", "peak-gflops", &number_type, FIELD(peak_gflops),
     .help = "the GPU's peak in GFLOP/s, for efficiency"},
    {"KTRACE_PEAK_GBPS", "peak-gbps", &number_type, FIELD(peak_gbps),
     .help = "the GPU's peak memory bandwidth in GB/s, for efficiency"},
};
const size_t kt_option_count = KT_LENGTH(kt_options);

static struct kt_settings settings;
/* Copies, since a program may overwrite its environment, as setproctitle does. */
static char given[KT_LENGTH(kt_options)][MAX_TEXT_BYTES + 1];
static enum { FINE, BAD_VALUE, TOO_LONG } faults[KT_LENGTH(kt_options)];

bool kt_option_accepts(const struct kt_option *option, const char *text)
{
    struct kt_settings scratch;
    return strnlen(text, MAX_TEXT_BYTES + 1) <= MAX_TEXT_BYTES &&
           option->type->parse(option, text, (char *)&scratch + option->offset);
}

/* False when the text does not fit. */
static bool copy_trimmed(char copy[MAX_TEXT_BYTES + 1], const char *text)
{
    static const char spaces[] = " \t\r\n";

    text += strspn(text, spaces);
    size_t bytes = strlen(text);
    while (bytes && strchr(spaces, text[bytes - 1]))
        bytes--;
    if (bytes > MAX_TEXT_BYTES)
        return false;
    memcpy(copy, text, bytes);
    copy[bytes] = '\0';
    return true;
}

static void read_settings(void)
{
    for (size_t i = 0; i < kt_option_count; i++) {
        const struct kt_option *option = &kt_options[i];
        void *field = (char *)&settings + option->offset;
        const char *text = getenv(option->variable);

        if (option->fallback)
            option->type->parse(option, option->fallback, field);
        if (text && !copy_trimmed(given[i], text))
            faults[i] = TOO_LONG;
        else if (given[i][0] && !option->type->parse(option, given[i], field))
            faults[i] = BAD_VALUE;
        if (field == &settings.budget)
            settings.budget_text = given[i][0] && !faults[i] ? given[i] : option->fallback;
        /* Naming a trace file asks for a timeline. KTRACE_OUTPUT comes earlier in the table. */
        if (field == &settings.timeline_events && !given[i][0] &&
            strcasestr(settings.output, ".trace.json"))
            settings.timeline_events = USUAL_TIMELINE_EVENTS;
    }
}

const struct kt_settings *kt_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

static void warn_if_unknown(const char *entry)
{
    size_t bytes = strcspn(entry, "=");
    for (size_t i = 0; i < kt_option_count; i++) {
        const char *variable = kt_options[i].variable;
        if (strlen(variable) != bytes || strncasecmp(entry, variable, bytes) != 0)
            continue;
        if (strncmp(entry, variable, bytes) != 0)
            kt_warn("%.*s is ignored: write it as %s", (int)bytes, entry, variable);
        return;
    }
    kt_warn("%.*s is not a ktrace setting, and is ignored", (int)bytes, entry);
}

void kt_options_warn(void)
{
    kt_settings();
    for (size_t i = 0; i < kt_option_count; i++) {
        const struct kt_option *option = &kt_options[i];
        const char *fallback = option->fallback ? option->fallback : "none";
        if (faults[i] == TOO_LONG)
            kt_warn("%s is longer than " KT_TEXT_OF(MAX_TEXT_BYTES) " bytes; using %s",
                    option->variable, fallback);
        else if (faults[i] == BAD_VALUE)
            kt_warn("%s=%.200s: expected %s; using %s", option->variable, given[i],
                    option->type->expected, fallback);
    }
    for (char **entry = environ; entry && *entry; entry++)
        if (strncasecmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            warn_if_unknown(*entry);
}
