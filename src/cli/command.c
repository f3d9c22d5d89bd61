#include "cli/command.h"

#include "base/message.h"
#include "base/parse.h"

#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long's codes: for an operand, and for the first flag of a table. */
enum { OPERAND = 1, FIRST_FLAG = 256 };

const struct kt_command *const kt_commands[] = {
    &kt_run_command,
    &kt_report_command,
    &kt_diff_command,
    &kt_merge_command,
    &kt_top_command,
    &kt_doctor_command,
    NULL,
};

void kt_require_memory(bool allocated)
{
    if (allocated)
        return;
    kt_warn("out of memory");
    exit(KT_EXIT_USAGE);
}

void *kt_allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count ? count : 1, bytes);
    kt_require_memory(memory);
    return memory;
}

char *kt_text(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int bytes = vasprintf(&text, format, values);
    va_end(values);
    kt_require_memory(bytes >= 0);
    return text;
}

char *kt_next_in_list(char **rest)
{
    static const char spaces[] = " \t\r\n";

    while (*rest) {
        char *item = strsep(rest, ",");
        item += strspn(item, spaces);
        for (char *end = strchr(item, '\0'); end > item && strchr(spaces, end[-1]);)
            *--end = '\0';
        if (*item)
            return item;
    }
    return NULL;
}

int kt_usage_error(const struct kt_command *command, const char *format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    kt_warn("%s", message);
    fprintf(stderr, "Try 'ktrace %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return KT_EXIT_USAGE;
}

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

int kt_command_main(const struct kt_command *command, int argc, char **argv)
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

static const struct kt_flag *flag_named(const struct kt_arguments *arguments, const char *name)
{
    const struct kt_flag *flag = arguments->command->flags();
    while (flag->name && strcmp(flag->name, name) != 0)
        flag++;
    return flag;
}

const char *kt_value_of(const struct kt_arguments *arguments, const char *name)
{
    const struct kt_flag *flag = flag_named(arguments, name);
    for (size_t i = arguments->count; i-- > 0;)
        if (arguments->items[i].flag == flag)
            return arguments->items[i].text;
    return flag->fallback;
}

bool kt_has_flag(const struct kt_arguments *arguments, const char *name)
{
    return kt_value_of(arguments, name) != flag_named(arguments, name)->fallback;
}

static bool refuse_value(const struct kt_arguments *arguments, const char *name,
                         const char *expected)
{
    kt_usage_error(arguments->command, "--%s=%.200s: expected %s", name,
                   kt_value_of(arguments, name), expected);
    return false;
}

bool kt_choice_of(const struct kt_arguments *arguments, const char *name, int *choice)
{
    const char *text = kt_value_of(arguments, name);
    const char *choices = flag_named(arguments, name)->placeholder;
    char copy[128], *rest = copy;

    if (!text)
        return true;
    snprintf(copy, sizeof copy, "%s", choices);
    for (int i = 0; rest; i++) {
        if (kt_is_word(text, strsep(&rest, "|"))) {
            *choice = i;
            return true;
        }
    }
    return refuse_value(arguments, name, choices);
}

bool kt_count_of(const struct kt_arguments *arguments, const char *name, size_t *count)
{
    const char *text = kt_value_of(arguments, name);
    double number;

    if (!text)
        return true;
    if (!kt_parse_number(text, &number) || number != floor(number))
        return refuse_value(arguments, name, "a whole number");
    *count = (size_t)fmin(number, UINT32_MAX);
    return true;
}

bool kt_duration_of(const struct kt_arguments *arguments, const char *name, uint64_t *ns)
{
    const char *text = kt_value_of(arguments, name);
    return !text || kt_parse_duration(text, ns) ||
           refuse_value(arguments, name, "a time such as 500ms, 10s or 2min");
}

bool kt_percentage_of(const struct kt_arguments *arguments, const char *name, double *fraction)
{
    const char *text = kt_value_of(arguments, name);
    double percent;

    if (!text)
        return true;
    const char *sign = strchrnul(text, '%');
    char *digits = kt_text("%.*s", (int)(sign - text), text);
    bool is_number = kt_parse_number(digits, &percent) && (!*sign || kt_is_word(sign, "%"));
    free(digits);
    if (!is_number)
        return refuse_value(arguments, name, "a percentage such as 5%");
    /* A bare 0.05 may mean 5%, and a gate set 100 times too tight would fail every build. */
    if (!*sign && percent > 0 && percent < 1)
        return refuse_value(arguments, name, "a percentage with its % sign, such as 5% or 0.5%");
    *fraction = percent / 100;
    return true;
}
