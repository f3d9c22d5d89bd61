#include "core/live/activity/step_names.h"

#include "base/hash.h"
#include "core/model/options.h"
#include "core/model/scope_name.h"

#include <ctype.h>
#include <regex.h>

/* Layers, epochs and requests are numbered too, so a number alone does not make a step. */
static const char *const step_words[] = {"step", "iter", "iteration", "batch", "frame", "tick"};

/* Compiled for each name, which is rare: a shared pattern has a lock that a fork could inherit. */
bool kt_step_is_chosen(const char *name)
{
    const char *text = kt_settings()->step;
    regex_t pattern;

    if (!text || regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&pattern, name, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

/* Whether the word starts there, as one does in snake_case or CamelCase, and a number follows. */
static bool is_numbered_word(const char *pattern, const char *at, size_t bytes)
{
    bool starts = at == pattern || !isalpha((unsigned char)at[-1]) ||
                  (isupper((unsigned char)at[0]) && islower((unsigned char)at[-1]));
    const char *number = at + bytes + strspn(at + bytes, " _-#:=[(");

    return starts && number[0] == 'N' && !isalpha((unsigned char)number[1]);
}

uint64_t kt_step_series(const char *name)
{
    struct kt_scope_name pattern;

    if (!kt_scope_pattern(&pattern, name, strlen(name)))
        return 0;
    for (size_t i = 0; i < KT_LENGTH(step_words); i++)
        for (const char *at = pattern.text; (at = strcasestr(at, step_words[i])); at++)
            if (is_numbered_word(pattern.text, at, strlen(step_words[i])))
                return kt_hash_text(pattern.text, 0);
    return 0;
}
