#include "base/parse.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static locale_t c_locale(void)
{
    /* glibc returns a static object for "C", so this neither fails nor leaks. */
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

bool kt_take_word(const char **text, const char *word)
{
    const char *start = skip_spaces(*text);
    if (strncasecmp_l(start, word, strlen(word), c_locale()) != 0)
        return false;
    *text = skip_spaces(start + strlen(word));
    return true;
}

bool kt_take_number(const char **text, double *number)
{
    char *end;
    *number = strtod_l(*text, &end, c_locale());
    if (end == *text || !isfinite(*number) || *number < 0)
        return false;
    *text = skip_spaces(end);
    return true;
}

bool kt_take_time_unit(const char **text, double *unit_ns)
{
    /* Where one unit starts with another, the longer comes first. */
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},   {"\xc2\xb5s", 1e3}, {"ms", 1e6},  {"sec", 1e9},
                 {"s", 1e9}, {"min", 60e9}, {"m", 60e9},        {"h", 3600e9}};

    for (size_t i = 0; i < KT_LENGTH(units); i++) {
        if (kt_take_word(text, units[i].name)) {
            *unit_ns = units[i].ns;
            return true;
        }
    }
    return false;
}

bool kt_is_word(const char *text, const char *word)
{
    return kt_take_word(&text, word) && !*text;
}

bool kt_parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};

    for (size_t i = 0; i < KT_LENGTH(words); i++) {
        if (kt_is_word(text, words[i])) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

bool kt_parse_number(const char *text, double *number)
{
    double read;
    if (!kt_take_number(&text, &read) || *text)
        return false;
    *number = read;
    return true;
}

bool kt_parse_duration(const char *text, uint64_t *ns)
{
    double number, unit_ns = 1e9;
    if (!kt_take_number(&text, &number))
        return false;
    kt_take_time_unit(&text, &unit_ns);
    if (*text || number * unit_ns > KT_LONGEST_DURATION_NS)
        return false;
    *ns = (uint64_t)round(number * unit_ns);
    return true;
}
