/* The terminal as a full screen that takes single keys. Its state comes back on every signal that
 * can be caught. */
#pragma once

#include "base/base.h"

/* Other keys are their characters. */
enum { KT_KEY_NONE, KT_KEY_UP = 256, KT_KEY_DOWN, KT_KEY_PAGE_UP, KT_KEY_PAGE_DOWN, KT_KEY_HOME };

void kt_terminal_enter(void);
void kt_terminal_leave(void);

/* Leaves both sizes alone when standard output is not a terminal. */
void kt_terminal_size(size_t *rows, size_t *columns);

/* KT_KEY_NONE at the deadline, or when the screen needs drawing again. 'q' when the terminal is
 * gone. A signal that ends the process does so from here. */
int kt_terminal_wait(uint64_t deadline_ns);
