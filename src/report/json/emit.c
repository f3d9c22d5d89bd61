#include "report/json/emit.h"

#include "report/names/safe.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Values this shallow start a line, which gives one kernel a line for grep and diff. */
enum { LINE_DEPTH = 2 };

static void start_value(struct kt_emitter *json, const char *key)
{
    if (json->needs_comma)
        putc(',', json->out);
    if (json->depth == 1 || (json->depth == LINE_DEPTH && !key))
        fputs(json->depth == 1 ? "\n" : "\n ", json->out);
    if (key)
        fprintf(json->out, "\"%s\":", key);
    json->needs_comma = true;
}

void kt_emit_open(struct kt_emitter *json, const char *key, char bracket)
{
    start_value(json, key);
    putc(bracket, json->out);
    json->depth++;
    json->needs_comma = false;
}

void kt_emit_close(struct kt_emitter *json, char bracket)
{
    json->needs_comma = true;
    if (--json->depth)
        putc(bracket, json->out);
    else
        fprintf(json->out, "\n%c\n", bracket);
}

static void put_string(const char *text, FILE *out)
{
    const char *unwritten = text;

    putc('"', out);
    while (*text) {
        uint32_t code;
        size_t bytes = kt_utf8_decode(text, &code);
        bool is_control = kt_is_control(code);
        /* "</" is escaped, so that the text can stand inside a <script> element. */
        bool closes_tag = code == '/' && text > unwritten && text[-1] == '<';
        if (bytes && !is_control && !closes_tag && code != '"' && code != '\\') {
            text += bytes;
            continue;
        }
        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        if (!bytes)
            fprintf(out, "\\\\x%02x", (unsigned char)*text);
        else
            fprintf(out, is_control ? "\\u%04x" : "\\%c", code);
        unwritten = text += bytes ? bytes : 1;
    }
    fputs(unwritten, out);
    putc('"', out);
}

void kt_emit_text(struct kt_emitter *json, const char *key, const char *text)
{
    start_value(json, key);
    if (text)
        put_string(text, json->out);
    else
        fputs("null", json->out);
}

void kt_emit_bool(struct kt_emitter *json, const char *key, bool value)
{
    start_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void kt_emit_count(struct kt_emitter *json, const char *key, uint64_t value)
{
    start_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void kt_emit_number(struct kt_emitter *json, const char *key, double value)
{
    char text[32] = "null";

    start_value(json, key);
    if (fabs(value) < 0x1p63 && value == round(value)) {
        snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
    } else if (isfinite(value)) {
        snprintf(text, sizeof text, "%.15g", value);
        if (strtod(text, NULL) != value)
            snprintf(text, sizeof text, "%.17g", value);
    }
    fputs(text, json->out);
}

void kt_emit_rounded(struct kt_emitter *json, const char *key, double value)
{
    if (fabs(value) < 1e9 && value != round(value)) {
        start_value(json, key);
        fprintf(json->out, "%.9g", value);
    } else {
        kt_emit_number(json, key, round(value));
    }
}

void kt_emit_notes(struct kt_emitter *json, const struct kt_note *notes, size_t count)
{
    kt_emit_open(json, "notes", '[');
    for (size_t i = 0; i < count; i++) {
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "code", notes[i].code);
        kt_emit_text(json, "message", notes[i].message);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}
