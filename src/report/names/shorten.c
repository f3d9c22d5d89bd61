#include "report/names/shorten.h"

#include "base/hash.h"
#include "core/model/builds.h"
#include "report/names/gist.h"
#include "report/names/safe.h"
#include "report/names/simplify.h"
#include "report/units.h"

#include <stdlib.h>
#include <string.h>

#define GAP "..."
enum { GAP_WIDTH = sizeof GAP - 1, MOST_MARKS = 3, ROUNDS = 6, MOST_BYTES_PER_COLUMN = 4 };

enum { WORD_SLOTS = 8192, SHORTEST_WORD = 6, LEAST_WINDOW = 8 };

struct name {
    const char *original;
    size_t position;
    char *text; /* Safe text, simplified if it is too long. */
    /* Rising offsets into the text, at which it differs from names that had the same label. */
    size_t marks[MOST_MARKS], mark_count;
    char *label;
    bool is_gist; /* The text is a gist, which fits and has no more to show. */
};

static size_t character_start(const char *text, size_t at)
{
    while (at && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Combining marks take no column, so fit() and width_of() count bytes too, to bound a label. */
static size_t fit(const char *text, size_t columns)
{
    size_t bytes = kt_text_fit(text, columns), most = columns * MOST_BYTES_PER_COLUMN;
    return bytes > most ? character_start(text, most) : bytes;
}

static size_t width_of(const char *text)
{
    size_t width = kt_text_width(text);
    size_t least = (strlen(text) + MOST_BYTES_PER_COLUMN - 1) / MOST_BYTES_PER_COLUMN;
    return width > least ? width : least;
}

static bool fits(const char *text, size_t columns)
{
    return !text[fit(text, columns)];
}

/* The start of the word around `at` if within reach, else of its part between underscores. */
static size_t word_start(const char *text, size_t at, size_t reach)
{
    size_t start = at, part = character_start(text, at > reach / 2 ? at - reach / 2 : 0);
    for (; start && kt_is_word_byte(text[start - 1]); start--) {
        if (at - start >= reach)
            return part;
        if (text[start - 1] == '_')
            part = start;
    }
    return start;
}

struct window {
    size_t start, end;
};

/* At most `columns` around a mark. All but the last window stop with their word. */
static struct window window_at(const char *text, size_t mark, size_t columns, bool is_last)
{
    size_t start = word_start(text, mark, columns * 2 / 3);
    size_t end = start + fit(text + start, columns), word_end = mark + (text[mark] != '\0');

    while (word_end < end && kt_is_word_byte(text[word_end]))
        word_end++;
    return (struct window){start, is_last || word_end > end ? end : word_end};
}

static char *append(char *end, const char *text, size_t bytes)
{
    end = mempcpy(end, text, bytes);
    *end = '\0';
    return end;
}

/* Leaves out the first letter or two of a word: "<12" would misstate "<128". */
static size_t without_stub(const char *text, size_t end)
{
    size_t start = end;
    while (start && kt_is_word_byte(text[start]) && kt_is_word_byte(text[start - 1]))
        start--;
    return end - start <= 2 ? start : end;
}

/* The start of the name, then the text at each of its marks, with gaps between. */
static bool make_label(struct name *name, size_t columns)
{
    const char *text = name->text;
    struct window windows[MOST_MARKS];
    size_t count = name->mark_count, head = columns - GAP_WIDTH;
    size_t room = head - columns * (count == 1 ? 5 : 4) / 10;

    free(name->label);
    name->label = malloc(columns * MOST_BYTES_PER_COLUMN + 1);
    if (!name->label)
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t share = room / (count - i), kept = (count - i - 1) * (LEAST_WINDOW + GAP_WIDTH);
        if (room > kept + share)
            share = room - kept;
        windows[i] = window_at(text, name->marks[i], share - GAP_WIDTH, i + 1 == count);
        append(name->label, text + windows[i].start, windows[i].end - windows[i].start);
        size_t width = GAP_WIDTH + width_of(name->label);
        room -= width;
        head -= width;
    }

    size_t shown = fit(text, fits(text, columns) ? columns : head);
    if (count && text[shown])
        shown = without_stub(text, shown);
    char *end = append(name->label, text, shown);
    for (size_t i = 0; i < count; i++) {
        if (windows[i].start > shown) {
            end = append(end, GAP, GAP_WIDTH);
            shown = windows[i].start;
        }
        if (windows[i].end > shown) {
            end = append(end, text + shown, windows[i].end - shown);
            shown = windows[i].end;
        }
    }
    if (text[shown])
        append(end, GAP, GAP_WIDTH);
    return true;
}

/* Where a tag such as " #1a2b3c4d" starts at the end of the text, or else where the text ends. */
static size_t tag_start(const char *text)
{
    size_t bytes = strlen(text), start = bytes - KT_BUILD_TAG_BYTES;
    return bytes > KT_BUILD_TAG_BYTES && strncmp(text + start, " #", 2) == 0 &&
                   strspn(text + start + 2, "0123456789abcdef") == KT_BUILD_DIGITS
               ? start
               : bytes;
}

static void simplify_before_tag(char *text, void (*simplify)(char *))
{
    char *tag = text + tag_start(text), first = *tag;
    size_t tag_bytes = strlen(tag);

    *tag = '\0';
    simplify(text);
    char *end = text + strlen(text);
    *tag = first;
    memmove(end, tag, tag_bytes + 1);
}

static bool prepare(struct name *name, size_t columns)
{
    name->text = kt_safe_copy(name->original);
    if (!name->text)
        return false;
    if (!fits(name->text, columns))
        simplify_before_tag(name->text, kt_simplify_signature);
    if (!fits(name->text, columns))
        simplify_before_tag(name->text, kt_simplify_qualifiers);
    return true;
}

/* A name with a tag keeps the long way, which ends with the tag. */
static bool use_gists(struct name *names, size_t count, size_t columns)
{
    const char **texts = calloc(count + 1, sizeof *texts);
    char **gists = calloc(count + 1, sizeof *gists);
    bool done = texts && gists;

    for (size_t i = 0; done && i < count; i++)
        if (!fits(names[i].text, columns) && !names[i].text[tag_start(names[i].text)])
            texts[i] = names[i].text;
    done = done && kt_make_gists(texts, count, columns, gists);
    for (size_t i = 0; gists && i < count; i++) {
        if (gists[i]) {
            free(names[i].text);
            names[i].text = gists[i];
            names[i].is_gist = true;
        }
    }
    free(texts);
    free(gists);
    return done;
}

static void add_mark(struct name *name, size_t mark, size_t columns)
{
    size_t most_marks =
        columns / KT_SHORTEST_NAME < MOST_MARKS ? columns / KT_SHORTEST_NAME : MOST_MARKS;
    /* With no room for another mark, the last mark gives way. */
    size_t at = name->mark_count < most_marks ? name->mark_count++ : most_marks - 1;
    for (; at && name->marks[at - 1] > mark; at--)
        name->marks[at] = name->marks[at - 1];
    name->marks[at] = mark;
}

/* How many names hold each word, near enough: words may share a slot. */
struct word_counts {
    uint32_t names[WORD_SLOTS];
    uint32_t last_name[WORD_SLOTS];
};

/* Moves past the next word that is long enough to tell something. False when there is none. */
static bool take_word(const char *text, struct window *word, size_t *slot)
{
    do {
        for (word->start = word->end; text[word->start] && !kt_is_word_byte(text[word->start]);)
            word->start++;
        for (word->end = word->start; kt_is_word_byte(text[word->end]);)
            word->end++;
    } while (word->end > word->start && word->end - word->start < SHORTEST_WORD);
    *slot = kt_hash(text + word->start, word->end - word->start, 0) % WORD_SLOTS;
    return word->end > word->start;
}

/* Forty elementwise kernels start alike, and the functor deep inside is what a reader looks for.
 * So a name whose rarest word would be cut off gets a mark there. So does a tag. */
static void mark_what_tells(struct name *name, const struct word_counts *counts, size_t columns)
{
    struct window word = {0}, rarest = {0};
    uint32_t least = UINT32_MAX;
    size_t tag = tag_start(name->text);

    if (fits(name->text, columns))
        return;
    for (size_t slot; take_word(name->text, &word, &slot) && word.start < tag;) {
        if (counts->names[slot] < least) {
            least = counts->names[slot];
            rarest = word;
        }
    }
    if (rarest.start > columns / 2)
        add_mark(name, rarest.start, columns);
    if (name->text[tag])
        add_mark(name, tag + 1, columns);
}

static bool make_first_labels(struct name *names, size_t count, size_t columns)
{
    struct word_counts *counts = calloc(1, sizeof *counts);
    bool done = counts;

    for (uint32_t i = 0; done && i < count; i++) {
        struct window word = {0};
        for (size_t slot; take_word(names[i].text, &word, &slot); counts->last_name[slot] = i + 1)
            counts->names[slot] += counts->last_name[slot] != i + 1;
    }
    for (size_t i = 0; done && i < count; i++) {
        mark_what_tells(&names[i], counts, columns);
        done = make_label(&names[i], columns);
    }
    free(counts);
    return done;
}

static size_t common_start(const struct name *names, size_t count, bool *all_same)
{
    size_t common = strlen(names[0].text);
    *all_same = true;
    for (size_t i = 1; i < count; i++) {
        size_t at = 0;
        while (at < common && names[i].text[at] == names[0].text[at])
            at++;
        *all_same &= names[i].text[at] == names[0].text[at];
        common = at;
    }
    return character_start(names[0].text, common);
}

/* For names that differ only in what was cut, such as overloads. */
static bool append_original(struct name *name)
{
    char *whole = kt_safe_copy(name->original), *text;
    bool appended = whole && asprintf(&text, "%s %s", name->text, whole) >= 0;
    free(whole);
    if (appended) {
        free(name->text);
        name->text = text;
    }
    return appended;
}

/* Makes names that share a label show the first place where they differ. */
static bool show_difference(struct name *names, size_t count, size_t columns)
{
    bool all_same, done = true;
    if (names->is_gist)
        return true;
    size_t mark = common_start(names, count, &all_same);

    if (all_same) {
        for (size_t i = 0; done && i < count; i++)
            done = append_original(&names[i]);
        mark = common_start(names, count, &all_same);
    }
    for (size_t i = 0; done && i < count; i++) {
        add_mark(&names[i], mark, columns);
        done = make_label(&names[i], columns);
    }
    return done;
}

/* The last resort: ends each label with the position of the first name that equals it. */
static bool show_number(struct name *names, size_t count, size_t columns)
{
    struct kt_figure number;
    for (size_t i = 0; i < count; i++) {
        if (!i || strcmp(names[i].original, names[i - 1].original) != 0)
            number = kt_figure(GAP "#%zu", names[i].position + 1);
        size_t width = strlen(number.text);
        append(names[i].label + fit(names[i].label, columns - width), number.text, width);
    }
    return true;
}

static int compare_labels(const void *left, const void *right)
{
    const struct name *a = left, *b = right;
    int order = strcmp(a->label, b->label);
    if (!order)
        order = strcmp(a->original, b->original);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* Calls `tell_apart` on each set of different names that share a label. */
static bool resolve_clashes(struct name *names, size_t count, size_t columns,
                            bool (*tell_apart)(struct name *, size_t, size_t))
{
    qsort(names, count, sizeof *names, compare_labels);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(names[first].label, names[end].label) == 0)
            end++;
        if (strcmp(names[first].original, names[end - 1].original) != 0 &&
            !tell_apart(names + first, end - first, columns))
            return false;
    }
    return true;
}

char **kt_shorten_names(const char *const *originals, size_t stride_bytes, size_t count,
                        size_t columns)
{
    struct name *names = calloc(count + 1, sizeof *names);
    char **labels = calloc(count + 1, sizeof *labels);
    bool done = names && labels;

    columns = columns < KT_SHORTEST_NAME ? KT_SHORTEST_NAME : columns;
    for (size_t i = 0; done && i < count; i++) {
        names[i] = (struct name){.original = originals[i * (stride_bytes / sizeof *originals)],
                                 .position = i};
        done = prepare(&names[i], columns);
    }
    done = done && use_gists(names, count, columns) && make_first_labels(names, count, columns);
    for (size_t round = 0; done && round < ROUNDS; round++)
        done = resolve_clashes(names, count, columns, show_difference);
    done = done && resolve_clashes(names, count, columns, show_number);

    for (size_t i = 0; names && i < count; i++) {
        if (done)
            labels[names[i].position] = names[i].label;
        else
            free(names[i].label);
        free(names[i].text);
    }
    free(names);
    if (!done)
        free(labels);
    return done ? labels : NULL;
}

char *kt_shorten(const char *name, size_t columns)
{
    char **labels = kt_shorten_names(&name, sizeof name, 1, columns);
    char *label = labels ? labels[0] : NULL;
    free(labels);
    return label;
}

void kt_names_free(char **names)
{
    for (char **name = names; name && *name; name++)
        free(*name);
    free(names);
}
