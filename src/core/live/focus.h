/* Whether calls are being recorded now: the program's switch, and the window that the user set. */
#pragma once

#include "core/model/profile.h"

/* Any thread, at each launch. The first call starts the budget and the window's clock. */
bool kt_recording(void);

/* What kt_recording() would say, for a caller that is not a launch: it starts and notes nothing. */
bool kt_would_record(void);

/* A clock that stands still while nothing is recorded. Only its differences mean anything, and one
 * may be a little below zero when another thread pauses ktrace meanwhile. */
uint64_t kt_recorded_ns(void);

/* The program's switch. Neither starts the budget or the window. */
void kt_focus_enable(bool enable);
bool kt_focus_enabled(void);

/* For the session. */
bool kt_focus_snapshot(struct kt_profile *profile);
/* With the core lock. Also starts the budget afresh, if a launch has started it before. */
void kt_focus_reset(uint64_t now_ns);
