#pragma once

#include "core/base.h"

/* Writes to stderr with no stdio lock and no SIGPIPE, and keeps errno. */
void kt_write_stderr(const char *text, size_t bytes);

/* One line on stderr, after "ktrace: ". Control characters in it are replaced. */
void kt_warn(const char *format, ...) KT_PRINTF(1, 2);
