#include "report/names/safe.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { PIECE_BYTES = sizeof "\\u0000" };

/* mbrtowc would need a UTF-8 locale, which the process's machine may lack. */
size_t kt_utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

bool kt_is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Moves past one character, and returns the length of its safe form. */
static size_t take_piece(const char **text, char piece[PIECE_BYTES])
{
    const char *start = *text;
    uint32_t code;
    size_t bytes = kt_utf8_decode(start, &code);

    *text += bytes ? bytes : 1;
    if (bytes == 1 && (code == '\n' || code == '\t' || code == '\r'))
        return (size_t)snprintf(piece, PIECE_BYTES, "\\%c",
                                code == '\n'   ? 'n'
                                : code == '\t' ? 't'
                                               : 'r');
    if (!bytes || code < ' ' || code == 0x7f)
        return (size_t)snprintf(piece, PIECE_BYTES, "\\x%02x", (unsigned char)*start);
    if (kt_is_control(code))
        return (size_t)snprintf(piece, PIECE_BYTES, "\\u%04x", (uint16_t)code);
    memcpy(piece, start, bytes);
    return bytes;
}

char *kt_safe_copy(const char *text)
{
    char piece[PIECE_BYTES];
    size_t bytes = 0;
    for (const char *rest = text; *rest;)
        bytes += take_piece(&rest, piece);

    char *copy = malloc(bytes + 1), *end = copy;
    if (!copy)
        return NULL;
    while (*text)
        end += take_piece(&text, end);
    *end = '\0';
    return copy;
}

void kt_safe_put_escaped(const char *text, const char *special, void (*escape)(char, FILE *),
                         FILE *out)
{
    while (*text) {
        char piece[PIECE_BYTES];
        size_t bytes = take_piece(&text, piece);
        for (size_t i = 0; i < bytes; i++) {
            if (escape && strchr(special, piece[i]))
                escape(piece[i], out);
            else
                putc(piece[i], out);
        }
    }
}

void kt_safe_put(const char *text, FILE *out)
{
    kt_safe_put_escaped(text, "", NULL, out);
}

static void escape_markdown(char character, FILE *out)
{
    /* Forges make links of @name and #12 even when escaped. A word joiner stops them. */
    if (character == '@' || character == '#')
        fprintf(out, "%c&#8288;", character);
    else if (character == '<' || character == '>' || character == '&')
        fputs(character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;", out);
    else
        fprintf(out, "\\%c", character);
}

void kt_markdown_put(const char *text, FILE *out)
{
    kt_safe_put_escaped(text, "\\`*_[]<>&|~$@#", escape_markdown, out);
}

void kt_csv_put(const char *text, FILE *out)
{
    putc('"', out);
    for (bool starts_cell = true; *text;) {
        char piece[PIECE_BYTES];
        const char *first = starts_cell ? text + strspn(text, " \"") : "";
        if (*first && strchr("=+-@", *first))
            putc('\'', out);
        if (*text == '"')
            putc('"', out);
        /* Where the comma is the decimal mark, spreadsheets split at semicolons. */
        starts_cell = *text == ';';
        fwrite(piece, 1, take_piece(&text, piece), out);
    }
    putc('"', out);
}

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

bool kt_load_widths(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, open_utf8_locale) == 0 && utf8_locale;
}

static size_t take_width(const char **safe)
{
    uint32_t code;
    size_t bytes = kt_utf8_decode(*safe, &code);

    *safe += bytes ? bytes : 1;
    if (bytes < 2 || !kt_load_widths())
        return 1;
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t kt_text_width(const char *safe)
{
    size_t width = 0;
    while (*safe)
        width += take_width(&safe);
    return width;
}

size_t kt_text_fit(const char *safe, size_t columns)
{
    const char *end = safe;
    size_t width = 0;
    for (const char *next = safe; *next && (width += take_width(&next)) <= columns;)
        end = next;
    return (size_t)(end - safe);
}

char *kt_safe_start(const char *text, size_t columns)
{
    char *safe = kt_safe_copy(text), *start;
    if (!safe || !safe[kt_text_fit(safe, columns)])
        return safe;
    int bytes = asprintf(&start, "%.*s...", (int)kt_text_fit(safe, columns - strlen("...")), safe);
    free(safe);
    return bytes < 0 ? NULL : start;
}
