/* Names come from the program and may hold any byte. Safe text is valid UTF-8 in which invalid
 * bytes, controls and characters that reorder text are spelled out: \n, \x1b, \u202e. */
#pragma once

#include "base/base.h"

#include <stdio.h>

/* The bytes in the character at `text`, which is not at its end; 0 when it is not valid UTF-8. */
size_t kt_utf8_decode(const char *text, uint32_t *code);

/* Whether the code point is a control, or a character that breaks or reorders a line. */
bool kt_is_control(uint32_t code);

/* The text made safe. The caller frees it. NULL when there is no memory. */
char *kt_safe_copy(const char *text);

void kt_safe_put(const char *text, FILE *out);

/* Writes safe text, in which `escape` writes each character of `special`: a format's own syntax. */
void kt_safe_put_escaped(const char *text, const char *special, void (*escape)(char, FILE *),
                         FILE *out);

/* Writes the text of a Markdown table cell, in which nothing is markup. */
void kt_markdown_put(const char *text, FILE *out);

/* Writes one quoted CSV cell that no spreadsheet takes for a formula. */
void kt_csv_put(const char *text, FILE *out);

/* Loads what the two below need, under the C library's locale lock, or else they do on first use.
 * False when it is missing, and every character counts as one column. */
bool kt_load_widths(void);

/* The terminal columns that safe text takes. */
size_t kt_text_width(const char *safe);

/* kt_safe_copy(), cut to these columns, of which there are over 3, with "..." for what is lost. */
char *kt_safe_start(const char *text, size_t columns);

/* The bytes in the longest start of safe text that fits in these columns. */
size_t kt_text_fit(const char *safe, size_t columns);
