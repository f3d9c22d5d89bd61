/* Whether calls are being recorded now: the program's switch, and the window that the user set. */
#pragma once

#include "core/model/profile.h"

/* Any thread, at each launch. The first call starts the session and the window's clock. */
bool kt_recording(void);

/* These do not start the session. */
void kt_focus_enable(bool enable);
bool kt_focus_enabled(void);

/* For the session. */
bool kt_focus_snapshot(struct kt_profile *profile);
void kt_focus_reset(void);
