#include "cli/help.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_COLUMNS = 80, HELP_COLUMN = 28 };

const struct kt_command *const kt_commands[] = {
    &kt_run_command,
    &kt_report_command,
    &kt_diff_command,
    &kt_merge_command,
    &kt_top_command,
    &kt_doctor_command,
    NULL,
};

const struct kt_flag kt_help_flag = {"help", .help = "show this help", .letter = 'h'};
const char kt_summary[] = "find out which GPU kernels take the time";
const char kt_about[] = "ktrace times the CUDA launches and Vulkan dispatches of a program that "
                        "nobody rebuilt, and reports statistics for each kernel.";

/* Fills lines up to the end of a paragraph, and returns that end. The cursor is at `indent`. */
static const char *print_paragraph(FILE *out, const char *text, int indent)
{
    int column = indent;
    while (*text && *text != '\n') {
        int bytes = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + bytes >= PAGE_COLUMNS)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", bytes, text);
        text += bytes + (text[bytes] == ' ');
    }
    fputc('\n', out);
    return text;
}

static void print_paragraphs(const char *text)
{
    do {
        putchar('\n');
        text = print_paragraph(stdout, text, 0);
    } while (*text++);
}

static void print_lines(const char *first_prefix, const char *prefix, const char *text)
{
    do {
        int bytes = (int)strcspn(text, "\n");
        printf("%s%.*s\n", first_prefix, bytes, text);
        first_prefix = prefix;
        text += bytes;
    } while (*text++);
}

static void print_flag(const struct kt_flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    column += printf("--%s", flag->name);
    if (flag->placeholder)
        column += printf(flag->is_switch ? "[=%s]" : " %s", flag->placeholder);
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");

    char *help = flag->fallback ? kt_text("%s (default %s)", flag->help, flag->fallback)
                                : kt_text("%s", flag->help);
    char *all = flag->variable ? kt_text("%s [%s]", help, flag->variable) : NULL;
    print_paragraph(stdout, all ? all : help, HELP_COLUMN);
    free(all);
    free(help);
}

void kt_print_help(const struct kt_command *command)
{
    char *usage = kt_text("Usage: ktrace %s ", command->name);
    char *other_usage = kt_text("   or: ktrace %s ", command->name);
    print_lines(usage, other_usage, command->usage);
    free(other_usage);
    free(usage);

    print_paragraphs(command->about);
    puts("\nOptions:");
    for (const struct kt_flag *flag = command->flags(); flag->name; flag++)
        print_flag(flag);
    print_flag(&kt_help_flag);
    puts("\nExamples:");
    print_lines("  ", "  ", command->examples);
    print_paragraphs(command->statuses);
}

void kt_print_overview(FILE *out)
{
    fputs("Usage: ktrace COMMAND [OPTIONS] ...\n\n", out);
    print_paragraph(out, kt_about, 0);
    fputs("\nCommands:\n", out);
    for (const struct kt_command *const *command = kt_commands; *command; command++)
        fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with 'ktrace run -- ./app'. 'ktrace COMMAND --help' describes a command,\n"
          "and 'ktrace --version' prints the version.\n",
          out);
}
