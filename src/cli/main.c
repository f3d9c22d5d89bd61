#include "base/message.h"
#include "base/parse.h"
#include "cli/command.h"

#include <errno.h>
#include <string.h>

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        kt_print_overview(stderr);
        return KT_EXIT_USAGE;
    }
    const char *word = argv[1];
    bool wants_help = kt_is_word(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
    if (wants_help && argc == 2) {
        kt_print_overview(stdout);
        return KT_EXIT_OK;
    }
    if (kt_is_word(word, "version") || !strcmp(word, "--version") || !strcmp(word, "-V")) {
        puts("ktrace " KT_VERSION);
        return KT_EXIT_OK;
    }

    const char *name = wants_help ? argv[2] : word;
    const struct kt_command *const *command = kt_commands;
    while (*command && !kt_is_word(name, (*command)->name))
        command++;
    if (!*command && name[0] == '-')
        return kt_usage_error(NULL, "%.200s: options go after the command", name);
    if (!*command)
        return kt_usage_error(NULL, "unknown command %.200s; to profile it: ktrace run -- %.200s",
                              name, name);
    if (!wants_help)
        return kt_command_main(*command, argc - 1, argv + 1);
    kt_print_help(*command);
    return KT_EXIT_OK;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    kt_warn("standard output: %s", strerror(errno));
    return KT_EXIT_USAGE;
}
