#include "report/names/gist.h"

#include "report/names/simplify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GAP "..."
enum { GAP_BYTES = sizeof GAP - 1, MOST_WORDS = 24, MOST_RIVALS = 64, LEAST_FUNCTION_BYTES = 11 };

/* In the order in which words are tried, to tell a name from its rivals. */
enum role { TYPE, OPERATION, WRAPPER, VALUE, BAGGAGE, ROLE_COUNT };

/* How the words of each role start. A word in none of the lists names an operation. */
static const char *const *const starts[ROLE_COUNT] = {
    [TYPE] = (const char *const[]){"float ", "double ", "Half ", "BFloat16 ", "Float8_", "__half",
                                   "__nv_", "long ", "int ", "short ", "char ", "bool ", NULL},
    [WRAPPER] = (const char *const[]){"gpu_kernel_impl", "BinaryFunctor ", "AUnaryFunctor ",
                                      "BUnaryFunctor ", "UnaryOp", "BinaryOp", "TernaryOp",
                                      "PointwiseOp", "ReduceOp ", "func_wrapper_t ",
                                      "TensorIterator", "gpu_index_kernel ", NULL},
    [VALUE] = (const char *const[]){"true ", "false ", "const ", "unsigned ", "signed ", "lambda ",
                                    "operator ", "at ", "c10 ", "native ", "std ", NULL},
    /* Their own arguments say nothing either. */
    [BAGGAGE] = (const char *const[]){"TensorList", "array ", "Array ", "OffsetCalculator ",
                                      "TrivialOffsetCalculator ", "LoadWith", "StoreWith", NULL},
};

struct word {
    const char *text;
    int bytes;
    enum role role;
};

struct gist {
    const char *name;
    size_t position;
    struct word function, operation;
    struct word words[MOST_WORDS]; /* Each once, in the name's order. */
    size_t word_count;
};

static enum role role_of(const char *text, size_t bytes)
{
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        for (const char *const *start = starts[role]; start && *start; start++) {
            size_t length = strcspn(*start, " ");
            if (((*start)[length] ? bytes == length : bytes >= length) &&
                memcmp(text, *start, length) == 0)
                return role;
        }
    }
    return *text >= '0' && *text <= '9' ? VALUE : OPERATION;
}

static int compare_words(struct word a, struct word b)
{
    return a.bytes != b.bytes ? a.bytes - b.bytes : memcmp(a.text, b.text, (size_t)a.bytes);
}

static bool holds(const struct gist *gist, struct word word)
{
    for (size_t i = 0; i < gist->word_count; i++)
        if (compare_words(gist->words[i], word) == 0)
            return true;
    return false;
}

static const char *skip_arguments(const char *at)
{
    for (size_t depth = 0; *at == '<' || (*at && depth); at++)
        depth += (size_t)(*at == '<') - (*at == '>');
    return at;
}

/* False for a name that has no wrapper or baggage, no operation, or more than ASCII. */
static bool take_apart(struct gist *gist)
{
    const char *at = gist->name;
    bool is_wrapped = false;

    for (const char *byte = at; *byte; byte++)
        if (*byte & 0x80)
            return false;
    gist->function = (struct word){at, (int)strcspn(at, "<")};
    for (at += gist->function.bytes; *at && gist->word_count < MOST_WORDS;) {
        struct word word = {at};
        while (kt_is_word_byte(*at))
            at++;
        if (at == word.text) {
            at++;
            continue;
        }
        word.bytes = (int)(at - word.text);
        word.role = role_of(word.text, (size_t)word.bytes);
        is_wrapped |= word.role == WRAPPER || word.role == BAGGAGE;
        if (word.role == BAGGAGE)
            at = skip_arguments(at);
        if (word.role == OPERATION && !gist->operation.text)
            gist->operation = word;
        else if (!holds(gist, word) &&
                 (!gist->operation.text || compare_words(word, gist->operation) != 0))
            gist->words[gist->word_count++] = word;
    }
    return is_wrapped && gist->function.bytes && gist->operation.text;
}

static int compare_gists(const void *left, const void *right)
{
    const struct gist *a = left, *b = right;
    int order = compare_words(a->function, b->function);
    return order ? order : compare_words(a->operation, b->operation);
}

/* The type of its data comes first; later ones are for sums and indices. */
static const struct word *first_type(const struct gist *gist)
{
    for (size_t i = 0; i < gist->word_count; i++)
        if (gist->words[i].role == TYPE)
            return &gist->words[i];
    return NULL;
}

/* Marks the words that each rule out another rival. */
static void choose_differences(const struct gist *gist, const struct gist *rivals, size_t count,
                               bool chosen[MOST_WORDS])
{
    const struct word *type = first_type(gist);
    bool ruled_out[MOST_RIVALS] = {0};

    for (size_t j = 0; type && j < count; j++) {
        const struct word *other = first_type(&rivals[j]);
        if (other && compare_words(*type, *other) != 0)
            ruled_out[j] = chosen[type - gist->words] = true;
    }
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        for (size_t i = 0; i < gist->word_count; i++) {
            for (size_t j = 0; gist->words[i].role == role && j < count; j++) {
                if (!ruled_out[j] && !holds(&rivals[j], gist->words[i]))
                    ruled_out[j] = chosen[i] = true;
            }
        }
    }
}

/* Marks the first type, and more operations, while the function's name stays whole. */
static void choose_extras(const struct gist *gist, int room, bool chosen[MOST_WORDS])
{
    for (size_t i = 0; i < gist->word_count; i++)
        room -= chosen[i] ? gist->words[i].bytes + 1 : 0;
    for (enum role role = TYPE; role <= OPERATION; role++) {
        for (size_t i = 0; i < gist->word_count; i++) {
            struct word word = gist->words[i];
            if (word.role != role || (role == TYPE && &gist->words[i] != first_type(gist)))
                continue;
            if (!chosen[i] && word.bytes < room) {
                chosen[i] = true;
                room -= word.bytes + 1;
            }
        }
    }
}

static char *spell(const struct gist *gist, const bool chosen[MOST_WORDS], int columns)
{
    int bytes = GAP_BYTES + gist->operation.bytes + 1;
    for (size_t i = 0; i < gist->word_count; i++)
        bytes += chosen[i] ? gist->words[i].bytes + 1 : 0;

    int head = gist->function.bytes + 1;
    if (head + bytes > columns && head > LEAST_FUNCTION_BYTES)
        head = columns - bytes > LEAST_FUNCTION_BYTES ? columns - bytes : LEAST_FUNCTION_BYTES;
    char *text = malloc((size_t)head + (size_t)bytes + 1), *end = text;
    if (!text)
        return NULL;
    end += sprintf(end, "%.*s" GAP "%.*s", head, gist->name, gist->operation.bytes,
                   gist->operation.text);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < gist->word_count; i++)
            if (chosen[i] && gist->words[i].role == role)
                end += sprintf(end, ",%.*s", gist->words[i].bytes, gist->words[i].text);
    memcpy(end, ">", sizeof ">");
    if (head + bytes > columns)
        memcpy(text + columns - GAP_BYTES, GAP, sizeof GAP);
    return text;
}

/* Rivals have the same function and the same operation. */
static bool spell_rivals(const struct gist *rivals, size_t count, int columns, char **gists)
{
    int room = columns - (GAP_BYTES + rivals->operation.bytes + 1);
    if (count > MOST_RIVALS || room < LEAST_FUNCTION_BYTES)
        return true;

    for (const struct gist *gist = rivals; gist < rivals + count; gist++) {
        bool chosen[MOST_WORDS] = {0};
        choose_differences(gist, rivals, count, chosen);
        choose_extras(gist, room - gist->function.bytes - 1, chosen);
        gists[gist->position] = spell(gist, chosen, columns);
        if (!gists[gist->position])
            return false;
    }
    return true;
}

bool kt_make_gists(const char *const *names, size_t count, size_t columns, char **gists)
{
    struct gist *all = calloc(count + 1, sizeof *all);
    size_t found = 0;
    bool made = all;

    for (size_t i = 0; made && i < count; i++) {
        all[found] = (struct gist){names[i], i};
        found += names[i] && take_apart(&all[found]);
    }
    if (made)
        qsort(all, found, sizeof *all, compare_gists);
    for (size_t first = 0, end = 0; made && first < found; first = end) {
        while (end < found && compare_gists(&all[first], &all[end]) == 0)
            end++;
        made = spell_rivals(all + first, end - first, (int)columns, gists);
    }
    free(all);
    return made;
}
