#include "base/message.h"
#include "cli/files.h"
#include "cli/library.h"
#include "cli/subcommands.h"
#include "core/model/options.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127 };

static struct kt_flag flag_for(const struct kt_option *option)
{
    struct kt_flag flag = {
        .name = option->flag,
        .placeholder = option->type->placeholder,
        .help = option->help,
        .fallback = option->fallback,
        .is_switch = strcmp(option->type->placeholder, "0|1") == 0,
        .variable = option->variable,
    };
    if (strcmp(flag.placeholder, "FOLDER") == 0)
        flag.word = KT_WORD_FOLDER;
    if (option->offset == offsetof(struct kt_settings, quiet))
        flag.letter = 'q';
    if (option->offset == offsetof(struct kt_settings, output)) {
        flag.letter = 'o';
        flag.word = KT_WORD_FILE;
    }
    return flag;
}

static const struct kt_flag *flags(void)
{
    static struct kt_flag *table;
    if (table)
        return table;
    struct kt_flag *end = table = kt_allocate(kt_option_count + 2, sizeof *table);
    for (size_t i = 0; i < kt_option_count; i++) {
        *end++ = flag_for(&kt_options[i]);
        if (kt_options[i].offset == offsetof(struct kt_settings, include))
            *end++ =
                (struct kt_flag){"filter", "REGEX", "the same as --include", .same_as = "include"};
    }
    return table;
}

/* Puts the item at the end of the list in a variable, which may be unset or empty. */
static void append(const char *variable, char separator, const char *item)
{
    const char *list = getenv(variable);
    char *longer = list && *list ? kt_text("%s%c%s", list, separator, item) : kt_text("%s", item);
    kt_require_memory(setenv(variable, longer, true) == 0);
    free(longer);
}

/* The library would only warn, and the user would learn of it after the run. */
static bool check_formats(const char *files)
{
    char *copy = kt_text("%s", files), *rest = copy;
    bool known = true;

    for (const char *file; known && (file = kt_next_in_list(&rest));)
        known = kt_check_format(&kt_run_command, file);
    free(copy);
    return known;
}

static bool set_variables(const struct kt_arguments *arguments)
{
    bool has_output = false;

    for (size_t i = 0; i < arguments->count && arguments->items[i].flag; i++) {
        const struct kt_flag *flag = arguments->items[i].flag;
        const struct kt_option *option = kt_options;
        const char *text = arguments->items[i].text;
        bool is_output = flag->letter == 'o';

        while (strcmp(option->flag, flag->same_as ? flag->same_as : flag->name) != 0)
            option++;
        if (!kt_option_accepts(option, text)) {
            kt_usage_error(&kt_run_command, "--%s=%.200s: expected %s", flag->name, text,
                           option->type->expected);
            return false;
        }
        if (is_output && !check_formats(text))
            return false;
        if (!is_output || !has_output)
            unsetenv(option->variable);
        append(option->variable, ',', text);
        has_output |= is_output;
    }
    return true;
}

static bool is_preloaded(void)
{
    const char *list = getenv("LD_PRELOAD");
    char *copy = kt_text("%s", list ? list : ""), *rest = copy;
    bool found = false;

    while (!found && rest)
        found = strcmp(basename(strsep(&rest, " :")), KT_LIBRARY_NAME) == 0;
    free(copy);
    return found;
}

/* ktrace goes last, since a sanitizer's runtime must stay first. */
static bool preload(void)
{
    if (is_preloaded())
        return true;
    char *library = kt_find_library();
    if (!library)
        return false;

    bool has_space = strchr(library, ' ');
    bool can_be_named = !strpbrk(library, has_space ? ":;" : ":");
    if (!can_be_named) {
        kt_warn("%s: the dynamic linker splits this path at its punctuation; move ktrace", library);
    } else if (has_space) {
        /* LD_PRELOAD is split at spaces, and the search path is not. */
        append("LD_LIBRARY_PATH", ':', dirname(library));
        append("LD_PRELOAD", ':', KT_LIBRARY_NAME);
    } else {
        append("LD_PRELOAD", ':', library);
    }
    free(library);
    return can_be_named;
}

static int run(const struct kt_arguments *arguments)
{
    if (!arguments->operand_count)
        return kt_usage_error(&kt_run_command, "name a program to run");
    if (!set_variables(arguments) || !preload())
        return KT_EXIT_USAGE;

    /* That process says at its end if it leaves an earlier run's report in place. */
    char *pid = kt_text("%d", getpid());
    kt_require_memory(setenv(KT_LEADER_VARIABLE, pid, true) == 0);
    free(pid);

    /* With no process in between, signals, job control and the status are the program's own. */
    execvp(arguments->operands[0], arguments->operands);
    int cause = errno;
    kt_warn("%s: %s", arguments->operands[0], strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

const struct kt_command kt_run_command = {
    .name = "run",
    .summary = "run a program and time its GPU kernels",
    .usage = "[OPTIONS] [--] PROGRAM [ARGUMENT...]",
    .about = "Runs the program with libktrace.so added to LD_PRELOAD. Each process that runs "
             "kernels writes a report, and prints a summary of it to stderr at exit.\n"
             "Each option sets the variable in brackets, which works without this command too. "
             "In a report's name, %e is the program, %p the process id, %h the host, %r the rank, "
             "%q{VAR} a variable and %% a percent sign. -o may be repeated.",
    .statuses = "The exit status is the program's own; 2 for a bad option, 126 when the program "
                "cannot be run, and 127 when it is not found.",
    .examples = "ktrace run -- python3 train.py\n"
                "ktrace run -o profile.json -o profile.html --skip 5s -- ./app\n"
                "mpirun -n 4 ktrace run -o ranks/%r.json -- ./app",
    .operands = KT_WORD_PROGRAM,
    .flags = flags,
    .run = run,
};
