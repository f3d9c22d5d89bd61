#include "cli/command.h"

#include "base/message.h"
#include "base/parse.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static const struct kt_flag *flag_named(const struct kt_arguments *arguments, const char *name)
{
    const struct kt_flag *flag = arguments->command->flags();
    while (flag->name && strcmp(flag->name, name) != 0)
        flag++;
    return flag;
}

/* The last one given under any of its names, else the flag with its default. */
static struct kt_argument last_given(const struct kt_arguments *arguments, const char *name)
{
    for (size_t i = arguments->count; i-- > 0;) {
        const struct kt_flag *flag = arguments->items[i].flag;
        if (flag && strcmp(flag->same_as ? flag->same_as : flag->name, name) == 0)
            return arguments->items[i];
    }
    const struct kt_flag *flag = flag_named(arguments, name);
    return (struct kt_argument){flag, (char *)flag->fallback};
}

const char *kt_value_of(const struct kt_arguments *arguments, const char *name)
{
    return last_given(arguments, name).text;
}

bool kt_has_flag(const struct kt_arguments *arguments, const char *name)
{
    return kt_value_of(arguments, name) != flag_named(arguments, name)->fallback;
}

bool kt_refuse_value(const struct kt_arguments *arguments, const char *name, const char *expected)
{
    struct kt_argument given = last_given(arguments, name);
    kt_usage_error(arguments->command, "--%s=%.200s: expected %s", given.flag->name, given.text,
                   expected);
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
    return kt_refuse_value(arguments, name, choices);
}

bool kt_count_of(const struct kt_arguments *arguments, const char *name, size_t *count)
{
    const char *text = kt_value_of(arguments, name);
    double number;

    if (!text)
        return true;
    if (!kt_parse_number(text, &number) || number != floor(number))
        return kt_refuse_value(arguments, name, "a whole number");
    *count = (size_t)fmin(number, UINT32_MAX);
    return true;
}

bool kt_duration_of(const struct kt_arguments *arguments, const char *name, uint64_t *ns)
{
    const char *text = kt_value_of(arguments, name);
    return !text || kt_parse_duration(text, ns) ||
           kt_refuse_value(arguments, name, "a time such as 500ms, 10s or 2min");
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
        return kt_refuse_value(arguments, name, "a percentage such as 5%");
    /* A bare 0.05 may mean 5%, and a gate set 100 times too tight would fail every build. */
    if (!*sign && percent > 0 && percent < 1)
        return kt_refuse_value(arguments, name, "a percentage with its % sign, such as 5% or 0.5%");
    *fraction = percent / 100;
    return true;
}
