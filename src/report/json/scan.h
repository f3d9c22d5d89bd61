/* Walks a JSON object from a stream, and gives json-c one member, or one element of a member that
 * is an array, at a time. A tree of the whole file would take twenty times its size. */
#pragma once

#include "report/error.h"

#include <json-c/json_object.h>
#include <stdio.h>

struct kt_json_member {
    const char *key;
    /* An array comes first as itself, with no value, and then once for each element. An element
     * that is split comes after its parts, and without them. */
    enum { KT_JSON_VALUE, KT_JSON_ARRAY, KT_JSON_ELEMENT, KT_JSON_PART } kind;
    size_t index;       /* Of an element, or of the one that a part is in. */
    json_object *value; /* Borrowed for the call. NULL is null. */
    const char *part_key;
    size_t part_index;
};

/* In each element of the members `keys`, the arrays whose elements come one by one, as parts. */
struct kt_json_split {
    const char *keys[2], *part_keys[3];
};

/* Stops when `take` returns false. False then, or when the stream is not one whole JSON object. */
bool kt_json_scan(FILE *in, const struct kt_json_split *split,
                  bool (*take)(void *context, const struct kt_json_member *member), void *context,
                  struct kt_error *error);
