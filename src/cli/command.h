/* The subcommands as tables. Parsing, --help, the man pages and the completions all follow them. */
#pragma once

#include "base/base.h"

enum { KT_EXIT_OK, KT_EXIT_FINDING, KT_EXIT_USAGE };

/* What a shell should offer for a word. */
enum kt_word { KT_WORD_TEXT, KT_WORD_FILE, KT_WORD_FOLDER, KT_WORD_PROGRAM };

struct kt_flag {
    const char *name;
    /* For help: "N", or the choices as "a|b". NULL when the flag takes no value. */
    const char *placeholder;
    const char *help;
    const char *fallback; /* The default, as a user would write it; NULL for none. */
    const char *variable; /* The variable that it sets; NULL for none. */
    const char *same_as;  /* The flag that this is another name for; NULL for none. */
    enum kt_word word;
    char letter;    /* 0 for none. */
    bool is_switch; /* Its value is optional, and is 1 when left out. */
};

/* One flag with its value, or one operand. The text is borrowed from argv. */
struct kt_argument {
    const struct kt_flag *flag; /* NULL for an operand. */
    char *text;
};

struct kt_arguments {
    const struct kt_command *command;
    struct kt_argument *items; /* In the order given. */
    size_t count;
    char **operands; /* Ends with NULL. */
    size_t operand_count;
};

struct kt_command {
    const char *name, *summary;
    const char *usage;    /* One form a line, without "ktrace NAME". */
    const char *about;    /* One paragraph a line. */
    const char *statuses; /* The exit statuses, as a sentence. */
    const char *examples; /* One command a line. */
    enum kt_word operands;
    /* The table ends with a flag that has no name. */
    const struct kt_flag *(*flags)(void);
    int (*run)(const struct kt_arguments *arguments);
};

bool kt_has_flag(const struct kt_arguments *arguments, const char *flag);

/* The last value given for the flag, else its default, else NULL. "" for one that takes none. */
const char *kt_value_of(const struct kt_arguments *arguments, const char *flag);

/* Each leaves the result alone when the flag has no value, and returns false after a message when
 * the value is bad. A choice is an index into the flag's placeholder; a percentage a fraction. */
bool kt_choice_of(const struct kt_arguments *arguments, const char *flag, int *choice);
bool kt_count_of(const struct kt_arguments *arguments, const char *flag, size_t *count);
bool kt_duration_of(const struct kt_arguments *arguments, const char *flag, uint64_t *ns);
bool kt_percentage_of(const struct kt_arguments *arguments, const char *flag, double *fraction);

/* Says what was expected of the flag's value, under the name that the user typed. False. */
bool kt_refuse_value(const struct kt_arguments *arguments, const char *flag, const char *expected);

/* Cuts the next item off a list with commas, without the spaces around it. NULL at the end. */
char *kt_next_in_list(char **rest);

/* Prints the message and where to find help. Returns KT_EXIT_USAGE. */
int kt_usage_error(const struct kt_command *command, const char *format, ...) KT_PRINTF(2, 3);

/* The command has nothing to save, so it ends with a message when memory runs out. */
void kt_require_memory(bool allocated);
void *kt_allocate(size_t count, size_t bytes);
char *kt_text(const char *format, ...) KT_PRINTF(1, 2);
