#include "cli/checks/checks.h"
#include "cli/checks/findings.h"
#include "cli/command.h"
#include "core/model/options.h"
#include "report/report.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPACES " \t\r\n"

static void check_variable(const char *entry)
{
    int bytes = (int)strcspn(entry, "=");
    const char *value = entry + bytes + (entry[bytes] == '=');

    for (size_t i = 0; i < kt_option_count; i++) {
        const struct kt_option *option = &kt_options[i];
        if (strncmp(entry, option->variable, (size_t)bytes) != 0 || option->variable[bytes])
            continue;
        if (!value[strspn(value, SPACES)] || kt_option_accepts(option, value))
            kt_found(KT_FOUND_FACT, "%s", entry);
        else
            kt_found(KT_FOUND_WARNING, "%.200s is ignored: expected %s", entry,
                     option->type->expected);
        return;
    }
    kt_found(KT_FOUND_WARNING, "%.*s is not a ktrace setting, and is ignored", bytes, entry);
}

static void check_focus(const struct kt_settings *settings)
{
    if (!settings->enable)
        kt_found(KT_FOUND_WARNING, "KTRACE_ENABLE=0: nothing is recorded until the program calls "
                                   "ktrace_enable()");
    if (settings->follow_cuda_profiler)
        kt_found(KT_FOUND_WARNING, "KTRACE_CUDA_PROFILER=1: nothing is recorded until the program "
                                   "calls cuProfilerStart");
    if (settings->skip_ns)
        kt_found(KT_FOUND_WARNING, "KTRACE_SKIP: a shorter run records nothing");
    if (settings->include || settings->exclude)
        kt_found(KT_FOUND_WARNING, "KTRACE_INCLUDE or KTRACE_EXCLUDE may leave out every kernel");
    if (!settings->interval_ns)
        kt_found(KT_FOUND_WARNING, "KTRACE_INTERVAL=0: a run that crashes or is killed leaves no "
                                   "report");
}

/* Missing folders are made, so what counts is the deepest one that exists. 0 or an errno. */
static int why_unwritable(const char *pattern)
{
    struct kt_destination destination;
    int cause = kt_destination_find(pattern, &destination);
    if (cause)
        return cause;
    if (destination.is_stream)
        return access(destination.path, W_OK) == 0 ? 0 : errno;

    char *path = kt_text("%.*s_", (int)strcspn(destination.path, "%"), destination.path);
    char *folder = dirname(path);
    while (access(folder, F_OK) != 0 && errno == ENOENT && strcmp(folder, ".") != 0)
        folder = dirname(folder);

    char *inside = kt_text("%s/.", folder);
    cause = access(inside, W_OK) == 0 ? 0 : errno;
    free(inside);
    free(path);
    return cause;
}

static void check_output(const char *pattern)
{
    int cause = why_unwritable(pattern);
    if (!kt_format_of_output(pattern))
        kt_found(KT_FOUND_PROBLEM, "%s: expected one of the extensions %s", pattern,
                 kt_format_list());
    else if (cause)
        kt_found(KT_FOUND_PROBLEM, "%s cannot be written: %s", pattern, strerror(cause));
    else
        kt_found(KT_FOUND_FACT, "report %s can be written", pattern);
}

void kt_check_settings(void)
{
    for (char **entry = environ; *entry; entry++)
        if (strncasecmp(*entry, "KTRACE_", strlen("KTRACE_")) == 0)
            check_variable(*entry);
    check_focus(kt_settings());

    char *files = kt_text("%s", kt_settings()->output), *rest = files;
    for (const char *file; (file = kt_next_in_list(&rest));)
        check_output(file);
    free(files);
}
