/* Walks a JSON object from a stream, and gives json-c one member, or one element of a member that
 * is an array, at a time. A tree of the whole file would take twenty times its size. */
#pragma once

#include "report/error.h"

#include <json-c/json_object.h>
#include <stdio.h>

struct kt_json_member {
    const char *key;
    /* An array comes first as itself, with no value, and then once for each element. */
    enum { KT_JSON_VALUE, KT_JSON_ARRAY, KT_JSON_ELEMENT } kind;
    size_t index;       /* Of an element. */
    json_object *value; /* Borrowed for the call. NULL is null. */
};

/* Stops when `take` returns false. False then, or when the stream is not one whole JSON object. */
bool kt_json_scan(FILE *in, bool (*take)(void *context, const struct kt_json_member *member),
                  void *context, struct kt_error *error);
