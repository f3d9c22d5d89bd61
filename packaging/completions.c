#include "manual.h"

#include <string.h>

static bool needs_value(const struct kt_flag *flag)
{
    return flag->placeholder && !flag->is_switch;
}

static bool has_choices(const struct kt_flag *flag)
{
    return strchr(flag->placeholder, '|');
}

static void put_choices(const struct kt_flag *flag)
{
    for (const char *at = flag->placeholder; *at; at++)
        putchar(*at == '|' ? ' ' : *at);
}

/* For use between single quotes, with a backslash before each character of `special`. */
static void put_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    }
}

static void put_bash_flags(const struct kt_command *command)
{
    static const char *const kinds[] = {[KT_WORD_TEXT] = "text",
                                        [KT_WORD_FILE] = "file",
                                        [KT_WORD_FOLDER] = "folder",
                                        [KT_WORD_PROGRAM] = "program"};

    printf("    %s)\n        operands='%s'\n        flags='--help", command->name,
           kinds[command->operands]);
    for (const struct kt_flag *flag = command->flags(); flag->name; flag++)
        printf(" --%s", flag->name);
    puts("'\n        values=(");
    for (const struct kt_flag *flag = command->flags(); flag->name; flag++) {
        if (!needs_value(flag))
            continue;
        for (int is_short = 0; is_short <= (flag->letter != 0); is_short++) {
            if (is_short)
                printf("            [-%c]='", flag->letter);
            else
                printf("            [--%s]='", flag->name);
            if (has_choices(flag))
                put_choices(flag);
            else
                fputs(kinds[flag->word], stdout);
            puts("'");
        }
    }
    puts("        )\n        ;;");
}

/* The tables, and then the logic, which the build feeds in from completion.bash. */
void kt_write_bash_completion(void)
{
    fputs("# Completion of ktrace for bash.\n\n_ktrace_describe() {\n    commands='help", stdout);
    for (const struct kt_command *const *command = kt_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n    case $1 in");
    for (const struct kt_command *const *command = kt_commands; *command; command++)
        put_bash_flags(*command);
    puts("    esac\n}\n");
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
}

static void put_zsh_flag(const struct kt_flag *flag)
{
    bool takes = needs_value(flag);

    /* Any flag may be repeated: the last one counts, or all do. */
    fputs("            '*'", stdout);
    if (flag->letter)
        printf("{-%c%s,--%s%s}'[", flag->letter, takes ? "+" : "", flag->name, takes ? "=" : "");
    else
        printf("'--%s%s[", flag->name, takes ? "=" : "");
    put_quoted(flag->help, "[]:\\");
    putchar(']');
    if (takes && has_choices(flag)) {
        printf(":%s:(", flag->name);
        put_choices(flag);
        putchar(')');
    } else if (takes) {
        printf(":%s:%s%s", flag->placeholder, flag->word == KT_WORD_TEXT ? " " : "_files",
               flag->word == KT_WORD_FOLDER ? " -/" : "");
    }
    puts("' \\");
}

void kt_write_zsh_completion(void)
{
    puts("#compdef ktrace\n\nlocal -a subcommands=(");
    for (const struct kt_command *const *command = kt_commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        put_quoted((*command)->summary, "");
        puts("'");
    }
    puts(")\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "    _describe command subcommands\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (const struct kt_command *const *command = kt_commands; *command; command++) {
        bool runs_program = (*command)->operands == KT_WORD_PROGRAM;
        printf("    %s)\n        _arguments -s -S%s : \\\n", (*command)->name,
               runs_program ? " -A '-*'" : "");
        for (const struct kt_flag *flag = (*command)->flags(); flag->name; flag++)
            put_zsh_flag(flag);
        put_zsh_flag(&kt_help_flag);
        puts(runs_program ? "            '(-)1:program:_command_names -e' '*::argument:_normal'"
                          : "            '*:report:_files -g \"*.json(-.)\"'");
        puts("        ;;");
    }
    puts("esac");
}

static void put_fish_flag(const struct kt_command *command, const struct kt_flag *flag)
{
    printf("complete -c ktrace -n '__ktrace_in %s' -l %s", command->name, flag->name);
    if (flag->letter)
        printf(" -s %c", flag->letter);
    if (needs_value(flag) && has_choices(flag)) {
        fputs(" -x -a '", stdout);
        put_choices(flag);
        putchar('\'');
    } else if (needs_value(flag)) {
        fputs(flag->word == KT_WORD_TEXT ? " -x" : " -r -F", stdout);
    }
    fputs(" -d '", stdout);
    put_quoted(flag->help, "\\");
    puts("'");
}

void kt_write_fish_completion(void)
{
    puts("# Completion of ktrace for fish.\n\n"
         "function __ktrace_in\n    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]\nend\n");
    for (const struct kt_command *const *command = kt_commands; *command; command++) {
        printf("complete -c ktrace -n '__fish_use_subcommand; or __ktrace_in help' -f -a %s -d '",
               (*command)->name);
        put_quoted((*command)->summary, "\\");
        puts("'");
        for (const struct kt_flag *flag = (*command)->flags(); flag->name; flag++)
            put_fish_flag(*command, flag);
        put_fish_flag(*command, &kt_help_flag);
        if ((*command)->operands != KT_WORD_PROGRAM)
            continue;
        /* fish must know which flags take a value, to find where the program's name stands. */
        printf(
            "complete -c ktrace -n '__ktrace_in %s' -a '(__fish_complete_subcommand --fcs-skip=2",
            (*command)->name);
        for (const struct kt_flag *flag = (*command)->flags(); flag->name; flag++) {
            if (needs_value(flag))
                printf(" --%s", flag->name);
            if (needs_value(flag) && flag->letter)
                printf(" -%c", flag->letter);
        }
        puts(")'");
    }
}
