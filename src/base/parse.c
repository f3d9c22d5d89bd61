#include "base/parse.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DURATION_NS 1e18

static locale_t c_locale(void)
{
    /* glibc returns a static object for "C", so this neither fails nor leaks. */
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* The take_ functions move *text past what they read, and past the spaces around it. */
static bool take_word(const char **text, const char *word)
{
    const char *start = skip_spaces(*text);
    if (strncasecmp_l(start, word, strlen(word), c_locale()) != 0)
        return false;
    *text = skip_spaces(start + strlen(word));
    return true;
}

static bool take_number(const char **text, double *number)
{
    char *end;
    *number = strtod_l(*text, &end, c_locale());
    if (end == *text || !isfinite(*number) || *number < 0)
        return false;
    *text = skip_spaces(end);
    return true;
}

static bool take_time_unit(const char **text, double *unit_ns)
{
    /* Where one unit starts with another, the longer comes first. */
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},   {"\xc2\xb5s", 1e3}, {"ms", 1e6},  {"sec", 1e9},
                 {"s", 1e9}, {"min", 60e9}, {"m", 60e9},        {"h", 3600e9}};

    for (size_t i = 0; i < KT_LENGTH(units); i++) {
        if (take_word(text, units[i].name)) {
            *unit_ns = units[i].ns;
            return true;
        }
    }
    return false;
}

bool kt_is_word(const char *text, const char *word)
{
    return take_word(&text, word) && !*text;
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
    if (!take_number(&text, &read) || *text)
        return false;
    *number = read;
    return true;
}

bool kt_parse_duration(const char *text, uint64_t *ns)
{
    double number, unit_ns = 1e9;
    if (!take_number(&text, &number))
        return false;
    take_time_unit(&text, &unit_ns);
    if (*text || number * unit_ns > LONGEST_DURATION_NS)
        return false;
    *ns = (uint64_t)round(number * unit_ns);
    return true;
}

bool kt_parse_budget(const char *text, struct kt_budget *budget)
{
    struct kt_budget read = {0};
    bool has_share = false, has_allowance = false;

    if (kt_is_word(text, "all")) {
        *budget = (struct kt_budget){.all = true};
        return true;
    }
    do {
        double number, unit_ns;
        if (!take_number(&text, &number))
            return false;
        if (!has_share && number <= 100 && take_word(&text, "%")) {
            has_share = true;
            read.share = number / 100;
        } else if (!has_allowance && take_time_unit(&text, &unit_ns) &&
                   number * unit_ns <= LONGEST_DURATION_NS) {
            has_allowance = true;
            read.allowance_ns = (uint64_t)round(number * unit_ns);
        } else {
            return false;
        }
    } while (take_word(&text, "+"));
    if (*text)
        return false;
    *budget = read;
    return true;
}
