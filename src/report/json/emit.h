/* Writes JSON straight to a stream, allocating nothing. json-c would need a tree of each value,
 * and its printer drops bytes without telling when memory runs out. Expects the C locale. */
#pragma once

#include "core/model/profile.h"

#include <stdio.h>

struct kt_emitter {
    FILE *out;
    unsigned depth;
    bool needs_comma;
};

/* In every kt_emit_ function, the key is a plain literal, or NULL inside an array. */
void kt_emit_open(struct kt_emitter *json, const char *key, char bracket);
void kt_emit_close(struct kt_emitter *json, char bracket);

/* NULL is null. A byte that is not UTF-8 becomes the four characters \xNN. */
void kt_emit_text(struct kt_emitter *json, const char *key, const char *text);
void kt_emit_bool(struct kt_emitter *json, const char *key, bool value);
void kt_emit_count(struct kt_emitter *json, const char *key, uint64_t value);

/* Reads back as the same double. NAN and infinities are null. */
void kt_emit_number(struct kt_emitter *json, const char *key, double value);
/* Rounded to nine digits or a whole number, for what is derived and never read back. */
void kt_emit_rounded(struct kt_emitter *json, const char *key, double value);

/* The member "notes", which reports and diffs share. */
void kt_emit_notes(struct kt_emitter *json, const struct kt_note *notes, size_t count);
