#include "report/names/simplify.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"
#define LAMBDA "::{lambda("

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

/* A kernel returns void, which cuBLAS spells "std::enable_if<true, void>::type". */
static size_t return_type_bytes(const char *text)
{
    const char *type = starts_with(text, "std::enable_if<") ? strstr(text, ">::type ") : NULL;
    if (type)
        return (size_t)(type - text) + strlen(">::type ");
    return starts_with(text, "void ") ? strlen("void ") : 0;
}

void kt_simplify_signature(char *text)
{
    cut_last_group(text, '(', ')');
    const char *function = text + return_type_bytes(text);
    if (*function)
        memmove(text, function, strlen(function) + 1);
    if (strcmp(text, ANONYMOUS) != 0)
        remove_all(text, ANONYMOUS);
}

/* "at::native::add<c10::Half, 4>" becomes "add<Half,4>". */
static void cut_namespaces(char *text)
{
    char *end = text;
    for (const char *at = text; *at;) {
        char *word = end;
        /* A function that is called "kernel", or "new" in Rust, is known only by its namespace. */
        if (starts_with(at, "::") && kt_is_word_byte(at[2]) && !starts_with(at, "::kernel<") &&
            strcmp(at, "::new") != 0)
            while (word > text && kt_is_word_byte(word[-1]))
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

/* The end of "::{lambda(float)#2}" at `text`, or NULL. Gives the length of its parameters. */
static const char *skip_lambda(const char *text, size_t *parameter_bytes)
{
    if (!starts_with(text, LAMBDA))
        return NULL;
    text += strlen(LAMBDA);
    *parameter_bytes = strcspn(text, "(){}");
    text += *parameter_bytes;
    if (!starts_with(text, ")#"))
        return NULL;
    text += 2 + strspn(text + 2, "0123456789");
    return *text == '}' ? text + 1 : NULL;
}

/* "f(Iterator&)::{lambda()#1}::{lambda(float)#2}" becomes "f{float}". */
static void cut_lambdas(char *text)
{
    char *end = text, *parameters = NULL;
    for (const char *at = text; *at;) {
        size_t bytes;
        const char *after = skip_lambda(at, &bytes);
        if (!after) {
            if (*at == '(' || (end > text && end[-1] == ')'))
                parameters = *at == '(' ? end : NULL;
            *end++ = *at++;
            continue;
        }
        if (parameters && end[-1] == ')')
            end = parameters;
        parameters = NULL;
        if (bytes) {
            memmove(end + 1, at + strlen(LAMBDA), bytes);
            end[0] = '{';
            end[bytes + 1] = '}';
            end += bytes + 2;
        }
        at = after;
    }
    *end = '\0';
}

void kt_simplify_qualifiers(char *text)
{
    remove_all(text, "::operator()() const");
    cut_lambdas(text);
    cut_namespaces(text);
}

char *kt_name_family(const char *name)
{
    char *family = strdup(name);
    if (!family)
        return NULL;
    kt_simplify_signature(family);
    /* A shader's variant follows its name after a space. */
    char *variant = strpbrk(family, "<[({");
    if (variant && variant > family + 1 && variant[-1] == ' ')
        variant[-1] = '\0';
    else if (variant && variant > family && *variant == '<')
        *variant = '\0';
    return family;
}
