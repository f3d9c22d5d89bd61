#include "report/json/scan.h"

#include "report/json/format.h"

#include <errno.h>
#include <json-c/json_tokener.h>
#include <string.h>

enum {
    CHUNK_BYTES = 16384,
    MAX_DEPTH = 32,
    /* json-c needs about 100 bytes for a value and eight times that for an object. */
    OBJECT_COST = 8,
    MAX_VALUE_COST = 5000000,
};

struct scanner {
    FILE *in;
    json_tokener *tokener;
    struct kt_error *error;
    const struct kt_json_split *split;
    bool (*take)(void *context, const struct kt_json_member *member);
    void *context;
    size_t bytes_before; /* Bytes in earlier chunks. */
    size_t entry_start;  /* bytes_before when the last value was taken. */
    size_t at, end;
    char chunk[CHUNK_BYTES];
};

/* False at the end of the stream, and on an error. */
static bool fill(struct scanner *scanner)
{
    if (scanner->at < scanner->end)
        return true;
    scanner->bytes_before += scanner->end;
    scanner->at = 0;
    scanner->end = fread(scanner->chunk, 1, CHUNK_BYTES, scanner->in);
    if (ferror(scanner->in))
        return kt_fail(scanner->error, "%s", strerror(errno));
    if (scanner->bytes_before - scanner->entry_start > KT_MAX_ENTRY_BYTES) {
        scanner->end = 0;
        return kt_fail(scanner->error, "one entry is larger than the limit of %d MiB",
                       KT_MAX_ENTRY_BYTES >> 20);
    }
    return scanner->end > 0;
}

/* The next byte that is not white space, or EOF. */
static int peek(struct scanner *scanner)
{
    for (; fill(scanner); scanner->at++) {
        unsigned char byte = scanner->chunk[scanner->at];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return EOF;
}

static bool accept(struct scanner *scanner, char byte)
{
    bool found = peek(scanner) == byte;
    scanner->at += found;
    return found;
}

static bool fail_syntax(struct scanner *scanner, const char *cause)
{
    size_t bytes = scanner->bytes_before + scanner->at;
    if (!scanner->end)
        return kt_fail(scanner->error, "truncated: the JSON ends early, after %zu bytes", bytes);
    return kt_fail(scanner->error, "not valid JSON at byte %zu: %s", bytes + 1, cause);
}

static size_t cost_of(const char *text, size_t bytes)
{
    size_t cost = 0;
    for (size_t i = 0; i < bytes; i++)
        cost += text[i] == '{' ? OBJECT_COST : text[i] == ',' || text[i] == '[';
    return cost;
}

/* Adds to the cost of the entry that the value is in. */
static bool parse_value(struct scanner *scanner, json_object **value, size_t *cost)
{
    bool is_text = peek(scanner) == '"';

    json_tokener_reset(scanner->tokener);
    while (fill(scanner)) {
        const char *text = scanner->chunk + scanner->at;
        *value = json_tokener_parse_ex(scanner->tokener, text, (int)(scanner->end - scanner->at));
        size_t bytes = json_tokener_get_parse_end(scanner->tokener);
        scanner->at += bytes;
        *cost += is_text ? 1 : cost_of(text, bytes);

        enum json_tokener_error status = json_tokener_get_error(scanner->tokener);
        if (*cost > MAX_VALUE_COST)
            return kt_fail(scanner->error, "one entry is larger than the limit of %d values",
                           MAX_VALUE_COST);
        if (status == json_tokener_success)
            return true;
        if (status == json_tokener_error_depth)
            return kt_fail(scanner->error, "nested deeper than the limit of %d levels", MAX_DEPTH);
        if (status != json_tokener_continue)
            return fail_syntax(scanner, json_tokener_error_desc(status));
    }
    return fail_syntax(scanner, "unreadable");
}

static bool give(struct scanner *scanner, const struct kt_json_member *member)
{
    scanner->entry_start = scanner->bytes_before;
    return scanner->take(scanner->context, member);
}

static bool scan_value(struct scanner *scanner, struct kt_json_member member)
{
    bool taken = parse_value(scanner, &member.value, &(size_t){0}) && give(scanner, &member);
    json_object_put(member.value);
    return taken;
}

/* After the opening bracket. `index` is the member's own field that counts the elements. */
static bool scan_elements(struct scanner *scanner, struct kt_json_member *member, size_t *index,
                          bool (*scan)(struct scanner *scanner, struct kt_json_member member))
{
    if (accept(scanner, ']'))
        return true;
    do {
        if (!scan(scanner, *member))
            return false;
        ++*index;
    } while (accept(scanner, ','));
    return accept(scanner, ']') || fail_syntax(scanner, "expected , or ]");
}

/* After the opening brace. `scan` reads what follows each colon. */
static bool scan_members(struct scanner *scanner, void *object,
                         bool (*scan)(struct scanner *scanner, void *object, const char *key))
{
    bool scanned;

    if (accept(scanner, '}'))
        return true;
    do {
        json_object *key = NULL;
        scanned = (peek(scanner) == '"' || fail_syntax(scanner, "expected a quoted key")) &&
                  parse_value(scanner, &key, &(size_t){0}) &&
                  (accept(scanner, ':') || fail_syntax(scanner, "expected :")) &&
                  scan(scanner, object, json_object_get_string(key));
        json_object_put(key);
    } while (scanned && accept(scanner, ','));
    return scanned && (accept(scanner, '}') || fail_syntax(scanner, "expected , or }"));
}

/* An element that is being put together from its members, less those that come as parts. */
struct split_element {
    struct kt_json_member member;
    size_t cost;
};

static bool scan_field(struct scanner *scanner, void *object, const char *key)
{
    struct split_element *element = object;
    json_object *value = NULL;

    for (size_t i = 0; i < KT_LENGTH(scanner->split->part_keys); i++)
        if (strcmp(key, scanner->split->part_keys[i]) == 0 && accept(scanner, '[')) {
            struct kt_json_member part = {element->member.key, KT_JSON_PART, element->member.index,
                                          .part_key = key};
            return scan_elements(scanner, &part, &part.part_index, scan_value);
        }

    element->cost++;
    bool added = parse_value(scanner, &value, &element->cost) &&
                 (json_object_object_add(element->member.value, key, value) == 0 ||
                  kt_fail(scanner->error, "out of memory"));
    if (!added)
        json_object_put(value);
    return added;
}

static bool scan_split_element(struct scanner *scanner, struct kt_json_member member)
{
    if (!accept(scanner, '{'))
        return scan_value(scanner, member);

    member.value = json_object_new_object();
    bool taken = (member.value || kt_fail(scanner->error, "out of memory")) &&
                 scan_members(scanner, &(struct split_element){member}, scan_field) &&
                 give(scanner, &member);
    json_object_put(member.value);
    return taken;
}

static bool scan_section(struct scanner *scanner, void *unused, const char *key)
{
    (void)unused;
    if (!accept(scanner, '['))
        return scan_value(scanner, (struct kt_json_member){key});

    struct kt_json_member element = {key, KT_JSON_ELEMENT};
    bool is_split = false;
    for (size_t i = 0; i < KT_LENGTH(scanner->split->keys); i++)
        is_split |= strcmp(key, scanner->split->keys[i]) == 0;
    return give(scanner, &(struct kt_json_member){key, KT_JSON_ARRAY}) &&
           scan_elements(scanner, &element, &element.index,
                         is_split ? scan_split_element : scan_value);
}

static bool starts_with(const struct scanner *scanner, const char *start)
{
    return scanner->end - scanner->at >= strlen(start) &&
           memcmp(scanner->chunk + scanner->at, start, strlen(start)) == 0;
}

static bool scan_start(struct scanner *scanner)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    if (fill(scanner) && starts_with(scanner, byte_order_mark))
        scanner->at += strlen(byte_order_mark);
    if (peek(scanner) == EOF)
        return kt_fail(scanner->error, "empty");
    if (starts_with(scanner, "\xff\xfe") || starts_with(scanner, "\xfe\xff") ||
        memchr(scanner->chunk, '\0', scanner->end < 2 ? 0 : 2))
        return kt_fail(scanner->error, "binary or UTF-16, and a report is JSON in UTF-8");
    if (starts_with(scanner, "ktrace"))
        return kt_fail(scanner->error, "a text report, not JSON: give the .json file instead");
    return accept(scanner, '{') ||
           kt_fail(scanner->error, "not a JSON report: it does not start with {");
}

static bool scan_object(struct scanner *scanner)
{
    if (!scan_members(scanner, NULL, scan_section))
        return false;
    if (peek(scanner) != EOF)
        return fail_syntax(scanner, "more text after the report");
    return !scanner->error->message[0];
}

bool kt_json_scan(FILE *in, const struct kt_json_split *split,
                  bool (*take)(void *context, const struct kt_json_member *member), void *context,
                  struct kt_error *error)
{
    struct scanner scanner = {in, json_tokener_new_ex(MAX_DEPTH), error, split, take, context};
    if (!scanner.tokener)
        return kt_fail(error, "out of memory");

    json_tokener_set_flags(scanner.tokener,
                           JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    bool scanned = scan_start(&scanner) && scan_object(&scanner);
    json_tokener_free(scanner.tokener);
    return scanned;
}
