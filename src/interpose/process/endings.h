/* Every way to end but a signal: exit, quick_exit, _exit, daemon and exec. */
#pragma once

#include <stdbool.h>

/* For the constructor, so that these handlers run after all of the program's. */
void kt_endings_watch(void);

/* At each API's first call, so that this handler runs before those of its driver. */
void kt_endings_precede_driver(void);

/* Writes the report for an ending that runs no handlers. False when the process has none. If the
 * process lives on after true, call kt_writer_resume(). Async-signal-safe. */
bool kt_end_abruptly(void);
