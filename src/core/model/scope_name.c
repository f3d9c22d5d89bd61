#include "core/model/scope_name.h"

#include <string.h>

/* From this length, a word of hexadecimal digits is an id wherever it stands. */
enum { SURE_ID_DIGITS = 6 };

static const char uuid_form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/* <ctype.h> follows the program's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_hex(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* Bytes from 0x80 are letters of other alphabets. */
static bool is_in_word(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80);
}

static size_t span(const char *at, const char *end, bool (*holds)(char))
{
    size_t bytes = 0;
    while (at + bytes < end && holds(at[bytes]))
        bytes++;
    return bytes;
}

static bool has_digit(const char *at, const char *end)
{
    while (at < end && !is_digit(*at))
        at++;
    return at < end;
}

size_t kt_scope_name_bytes(const char *name)
{
    static const char op_id[] = ", op_id = ", seq[] = ", seq = ";
    const char *end = strstr(name, op_id);
    if (!end || end == name || !is_digit(end[strlen(op_id)]))
        return strlen(name);

    const char *number = end;
    while (number > name && is_digit(number[-1]))
        number--;
    bool has_seq = (size_t)(number - name) > strlen(seq) &&
                   memcmp(number - strlen(seq), seq, strlen(seq)) == 0;
    return (size_t)((has_seq ? number - strlen(seq) : end) - name);
}

static bool is_uuid(const char *at, const char *end)
{
    for (const char *form = uuid_form; *form; form++, at++)
        if (at == end || (*form == '-' ? *at != '-' : !is_hex(*at)))
            return false;
    return true;
}

/* The length of the id that starts at this word, or 0. Short words such as "fc1" and "add" are
 * hexadecimal too, so they count only where an id is likely: after the name's first word, and with
 * no digit of their own only if the name has no other number. */
static size_t id_bytes(const char *name, const char *word, const char *end)
{
    size_t bytes = span(word, end, is_in_word);
    bool has_prefix = bytes > 2 && word[0] == '0' && (word[1] | 0x20) == 'x';
    size_t prefix = has_prefix ? 2 : 0;

    if (prefix + span(word + prefix, end, is_hex) < bytes)
        return 0;
    if (is_uuid(word, end))
        return strlen(uuid_form);
    bool is_likely = word > name && (has_digit(word, word + bytes) || !has_digit(name, end));
    return has_prefix || bytes >= SURE_ID_DIGITS || is_likely ? bytes : 0;
}

bool kt_scope_pattern(struct kt_scope_name *pattern, const char *name, size_t bytes)
{
    const char *end = name + (bytes < KT_MAX_SCOPE_NAME_BYTES ? bytes : KT_MAX_SCOPE_NAME_BYTES);
    char *out = pattern->text;
    bool found = false;

    for (const char *at = name; at < end;) {
        bool starts_word = is_hex(*at) && (at == name || !is_in_word(at[-1]));
        size_t skipped = starts_word ? id_bytes(name, at, end) : 0;
        if (!skipped)
            skipped = span(at, end, is_digit);
        if (!skipped) {
            *out++ = *at++;
            continue;
        }
        /* A format such as "%5d" pads with fewer spaces as the number grows. */
        while (out - pattern->text >= 2 && out[-1] == ' ' && out[-2] == ' ')
            out--;
        *out++ = 'N';
        at += skipped;
        found = true;
    }
    *out = '\0';
    return found;
}
