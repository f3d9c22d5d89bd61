/* From argv to a subcommand and its arguments. */
#include "base/message.h"
#include "base/parse.h"
#include "cli/help.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long's codes: for an operand, and for the first flag of a table. */
enum { OPERAND = 1, FIRST_FLAG = 256 };

struct parser {
    const struct kt_flag *flags;
    struct option *options;
    char letters[64];
};

static struct parser make_parser(const struct kt_command *command)
{
    struct parser parser = {.flags = command->flags(), .letters = "-:h"};
    char *end = strchr(parser.letters, '\0');
    int count = 0;

    /* What follows a program's name is its own. */
    if (command->operands == KT_WORD_PROGRAM)
        parser.letters[0] = '+';
    while (parser.flags[count].name)
        count++;
    parser.options = kt_allocate((size_t)count + 2, sizeof *parser.options);
    parser.options[count] = (struct option){"help", no_argument, NULL, 'h'};
    for (int i = 0; i < count; i++) {
        const struct kt_flag *flag = &parser.flags[i];
        int value = flag->placeholder ? required_argument : no_argument;
        if (flag->is_switch)
            value = optional_argument;
        parser.options[i] = (struct option){flag->name, value, NULL, FIRST_FLAG + i};
        if (flag->letter)
            *end++ = flag->letter;
        if (flag->letter && value == required_argument)
            *end++ = ':';
    }
    return parser;
}

static const struct kt_flag *flag_of_code(const struct kt_flag *flags, int code)
{
    if (code >= FIRST_FLAG)
        return &flags[code - FIRST_FLAG];
    while (flags->name && flags->letter != code)
        flags++;
    return flags;
}

static void add_argument(struct kt_arguments *arguments, const struct kt_flag *flag, char *text)
{
    arguments->items[arguments->count++] = (struct kt_argument){flag, text};
    if (!flag)
        arguments->operands[arguments->operand_count++] = text;
}

static char *take_value(const struct kt_flag *flag, char **argv)
{
    if (optarg || !flag->is_switch)
        return optarg ? optarg : "";
    /* Only digits may stand apart: "true" and "yes" are programs too. */
    const char *next = argv[optind];
    return next && (strcmp(next, "0") == 0 || strcmp(next, "1") == 0) ? argv[optind++] : "1";
}

static int refuse_option(const struct kt_command *command, int code, const char *word)
{
    if (code == ':')
        return kt_usage_error(command, "%.200s needs a value", word);
    if (optopt >= FIRST_FLAG)
        return kt_usage_error(command, "%.200s: this option takes no value", word);
    if (optopt && optopt != 'h')
        return kt_usage_error(command, "unknown option -%c", optopt);
    return kt_usage_error(command, "unknown option %.200s", word);
}

static int parse_and_run(struct kt_arguments *arguments, const struct parser *parser, int argc,
                         char **argv)
{
    const struct kt_command *command = arguments->command;
    int code;

    while ((code = getopt_long(argc, argv, parser->letters, parser->options, NULL)) != -1) {
        if (code == '?' || code == ':')
            return refuse_option(command, code, argv[optind - 1]);
        if (code == 'h') {
            kt_print_help(command);
            return KT_EXIT_OK;
        }
        const struct kt_flag *flag = code == OPERAND ? NULL : flag_of_code(parser->flags, code);
        add_argument(arguments, flag, flag ? take_value(flag, argv) : optarg);
    }
    while (optind < argc)
        add_argument(arguments, NULL, argv[optind++]);
    return command->run(arguments);
}

/* argv[0] is the command's name. Returns the exit status. */
static int run_command(const struct kt_command *command, int argc, char **argv)
{
    /* "-qq" is two flags in one word, so there are at most as many as there are bytes. */
    size_t most = 0;
    for (int i = 0; i < argc; i++)
        most += strlen(argv[i]) + 1;

    struct parser parser = make_parser(command);
    struct kt_arguments arguments = {
        .command = command,
        .items = kt_allocate(most, sizeof *arguments.items),
        .operands = kt_allocate((size_t)argc, sizeof *arguments.operands),
    };
    int status = parse_and_run(&arguments, &parser, argc, argv);
    free(arguments.operands);
    free(arguments.items);
    free(parser.options);
    return status;
}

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
        return run_command(*command, argc - 1, argv + 1);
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
