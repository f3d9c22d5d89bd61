#include "report/shorten.h"

#include "core/hash.h"
#include "core/map.h"
#include "report/safe.h"

#include <stdlib.h>

#define GAP "..."
#define ANONYMOUS "(anonymous namespace)::"
enum { GAP_WIDTH = sizeof GAP - 1, REFINEMENTS = 3, MOST_BYTES_PER_COLUMN = 8 };

struct name {
    char *whole; /* Safe text. */
    char *tidy;  /* The same, less what says least. */
    char *label;
    size_t start; /* Where in the name it first differs from those that share its label. */
};

static bool is_word_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
           (byte >= 'A' && byte <= 'Z') || (byte & 0x80);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Cuts the brackets that end the text, as in "f<int>(float)", unless a space precedes them. */
static void cut_last_group(char *text, char open, char close)
{
    size_t end = strlen(text), depth = 0;
    if (!end || text[end - 1] != close)
        return;
    while (end--) {
        depth += (size_t)(text[end] == close) - (text[end] == open);
        if (!depth) {
            if (end && text[end - 1] != ' ')
                text[end] = '\0';
            return;
        }
    }
}

static void remove_all(char *text, const char *part)
{
    char *end = text;
    while (*text) {
        if (*text == *part && starts_with(text, part))
            text += strlen(part);
        else
            *end++ = *text++;
    }
    *end = '\0';
}

static void cut_signature(char *text)
{
    cut_last_group(text, '(', ')');
    if (starts_with(text, "void ") && text[strlen("void ")])
        memmove(text, text + strlen("void "), strlen(text) - strlen("void ") + 1);
    if (strcmp(text, ANONYMOUS) != 0)
        remove_all(text, ANONYMOUS);
}

/* "at::native::add<c10::Half, 4>" becomes "add<Half,4>". */
static void cut_namespaces(char *text)
{
    char *end = text;
    for (const char *at = text; *at;) {
        char *word = end;
        if (starts_with(at, "::") && is_word_byte(at[2]))
            while (word > text && is_word_byte(word[-1]))
                word--;
        if (word < end && !(word > text && word[-1] == ':')) {
            end = word;
            at += 2;
        } else if (*at == ' ' && end > text && (end[-1] == ',' || at[1] == '>')) {
            at++;
        } else {
            *end++ = *at++;
        }
    }
    *end = '\0';
}

char *kt_name_family(const char *name)
{
    char *family = strdup(name);
    if (!family)
        return NULL;
    cut_signature(family);
    /* A shader's variant follows its name after a space. */
    char *variant = strpbrk(family, "<[({");
    if (variant && variant > family + 1 && variant[-1] == ' ')
        variant[-1] = '\0';
    else if (variant && variant > family && *variant == '<')
        *variant = '\0';
    return family;
}

static size_t fit(const char *text, size_t columns)
{
    size_t bytes = kt_text_fit(text, columns);
    /* Combining marks take no column, so a run of them needs a limit of its own. */
    if (bytes > columns * MOST_BYTES_PER_COLUMN)
        for (bytes = columns * MOST_BYTES_PER_COLUMN; (text[bytes] & 0xc0) == 0x80;)
            bytes--;
    return bytes;
}

static bool fits(const char *text, size_t columns)
{
    return !text[fit(text, columns)];
}

/* The start of `head`, a gap, and the start of `tail`, which may be NULL. */
static char *splice(const char *head, const char *tail, size_t columns)
{
    char *label;
    size_t tail_width = !tail ? 0 : fits(tail, columns / 2) ? kt_text_width(tail) : columns / 2;
    bool cut_tail = tail && !fits(tail, tail_width);
    int tail_bytes = tail ? (int)fit(tail, tail_width - (cut_tail ? GAP_WIDTH : 0)) : 0;

    if (!tail && fits(head, columns))
        return strdup(head);
    int bytes =
        asprintf(&label, "%.*s" GAP "%.*s%s", (int)fit(head, columns - GAP_WIDTH - tail_width),
                 head, tail_bytes, tail ? tail : "", cut_tail ? GAP : "");
    return bytes < 0 ? NULL : label;
}

static bool prepare(struct name *name, const char *text, size_t columns)
{
    name->whole = kt_safe_copy(text);
    name->tidy = name->whole ? strdup(name->whole) : NULL;
    if (!name->tidy)
        return false;
    cut_signature(name->tidy);
    if (!fits(name->tidy, columns))
        cut_namespaces(name->tidy);
    name->label = splice(name->tidy, NULL, columns);
    return name->label;
}

char *kt_shorten(const char *name, size_t columns)
{
    struct name parts = {0};
    prepare(&parts, name, columns < KT_SHORTEST_NAME ? KT_SHORTEST_NAME : columns);
    free(parts.whole);
    free(parts.tidy);
    return parts.label;
}

char **kt_shorten_names(const char *const *names, size_t count, size_t columns)
{
    char **labels = calloc(count + 1, sizeof *labels);
    for (size_t i = 0; labels && i < count; i++) {
        labels[i] = kt_shorten(names[i], columns);
        if (!labels[i]) {
            kt_names_free(labels);
            return NULL;
        }
    }
    return labels;
}

void kt_names_free(char **names)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}
