#pragma once

#include "base/base.h"

#include <sys/types.h>

/* One write(), which fails with EPIPE and raises no signal when the reader has gone. */
ssize_t kt_write_without_sigpipe(int descriptor, const void *data, size_t bytes);

/* Writes to stderr with no stdio lock and no SIGPIPE, and keeps errno. */
void kt_write_stderr(const char *text, size_t bytes);

/* Notes which file stderr is. From then on nothing is written to another that may be the program's
 * own data, as when it closes every descriptor and opens a file. */
void kt_stderr_remember(void);

enum { KT_MESSAGE_BYTES = 8192 };

/* The line that kt_warn() would write, with no NUL. Returns its length. */
size_t kt_format_message(char line[KT_MESSAGE_BYTES], const char *format, ...) KT_PRINTF(2, 3);

/* One line on stderr, after "ktrace: ". Control characters in it are replaced. */
void kt_warn(const char *format, ...) KT_PRINTF(1, 2);
