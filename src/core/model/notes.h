/* What the report must tell its reader: anything estimated, skipped or not seen, and why. */
#pragma once

#include "core/model/profile.h"

#include <stdatomic.h>

/* Any thread; takes no lock and allocates nothing. The first message for a code is the one kept.
 * Codes are lower-case words joined by hyphens, listed in docs/notes.md. Both are literals. */
void kt_note(const char *code, const char *message);

/* kt_note() for what still holds after a reset, such as a feature that the driver lacks. */
void kt_note_lasting(const char *code, const char *message);

/* kt_note() with a running count at its end: "Launches that stalled" gains ": 12." */
void kt_note_count(const char *code, uint64_t count, const char *message);

/* Set by the session once a call is counted: only then will a report carry the notes. */
extern atomic_bool kt_notes_have_report;

/* Says the cause on stderr, once, if there is no report to carry a note about it. */
void kt_warn_if_no_report(const char *cause);

void kt_note_no_memory(void);

bool kt_notes_snapshot(struct kt_profile *profile);
void kt_notes_reset(void);
