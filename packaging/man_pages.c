#include "manual.h"

#include <ctype.h>
#include <string.h>

/* Escapes one line, so that what is copied from the page works in a shell. Returns its end. */
static const char *put_line(const char *text)
{
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text && *text != '\n'; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
    return text;
}

static void put_lines(const char *text, const char *between)
{
    while (*(text = put_line(text))) {
        printf("\n%s", between);
        text++;
    }
    putchar('\n');
}

static void put_title(const struct kt_command *command)
{
    fputs(command ? ".TH KTRACE\\-" : ".TH KTRACE", stdout);
    for (const char *at = command ? command->name : ""; *at; at++)
        putchar(toupper(*at));
    puts(" 1 \"\" \"ktrace " KT_VERSION "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME");
    printf("ktrace%s%s \\- ", command ? "\\-" : "", command ? command->name : "");
    put_lines(command ? command->summary : kt_summary, "");
}

static void put_help(const struct kt_flag *flag)
{
    putchar(toupper(flag->help[0]));
    put_line(flag->help + 1);
    puts(".");
    if (flag->fallback) {
        fputs("The default is \\fB", stdout);
        put_line(flag->fallback);
        puts("\\fR.");
    }
}

static void put_flag(const struct kt_flag *flag)
{
    puts(".TP");
    if (flag->letter)
        printf("\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", stdout);
    put_line(flag->name);
    fputs("\\fR", stdout);
    if (flag->placeholder)
        printf(flag->is_switch ? "[=\\fI%s\\fR]" : " \\fI%s\\fR", flag->placeholder);
    putchar('\n');
    put_help(flag);
    if (flag->variable)
        printf("Sets \\fB%s\\fR.\n", flag->variable);
}

static void put_command(const struct kt_command *command)
{
    const char *usage = command->usage;

    puts(".SH SYNOPSIS");
    do {
        printf("%s.B ktrace %s\n", usage == command->usage ? "" : ".br\n", command->name);
        usage = put_line(usage);
        putchar('\n');
    } while (*usage++);
    puts(".SH DESCRIPTION");
    put_lines(command->about, ".PP\n");
    puts(".SH OPTIONS");
    for (const struct kt_flag *flag = command->flags(); flag->name; flag++)
        put_flag(flag);
    put_flag(&kt_help_flag);
    puts(".SH EXIT STATUS");
    put_lines(command->statuses, "");
    puts(".SH EXAMPLES\n.nf");
    put_lines(command->examples, "");
    puts(".fi\n.SH SEE ALSO\n.BR ktrace (1)");
}

static void put_overview(void)
{
    puts(".SH SYNOPSIS\n.B ktrace\n.I COMMAND\n[OPTIONS] ...\n"
         ".br\n.B ktrace\n.BR \\-\\-help \" | \" \\-\\-version\n"
         ".br\n.B LD_PRELOAD=/path/to/libktrace.so\n.I PROGRAM\n.SH DESCRIPTION");
    put_lines(kt_about, "");
    puts(".SH COMMANDS");
    for (const struct kt_command *const *command = kt_commands; *command; command++) {
        printf(".TP\n.BR ktrace\\-%s (1)\n", (*command)->name);
        put_help(&(struct kt_flag){.help = (*command)->summary});
    }
    puts(".SH ENVIRONMENT");
    for (const struct kt_flag *flag = kt_run_command.flags(); flag->name; flag++) {
        if (!flag->variable)
            continue;
        printf(".TP\n\\fB%s\\fR=\\fI%s\\fR\n", flag->variable, flag->placeholder);
        put_help(flag);
    }
    puts(".TP\n.B NO_COLOR\nWhen set and not empty, the commands use no colour on a terminal.");
}

void kt_write_man_page(const struct kt_command *command)
{
    put_title(command);
    if (command)
        put_command(command);
    else
        put_overview();
}
