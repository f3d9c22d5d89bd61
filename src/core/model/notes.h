/* What the report must tell its reader: anything estimated, skipped or not seen, and why. */
#pragma once

#include "core/model/profile.h"

/* Any thread; takes no lock and allocates nothing. The first message for a code is the one kept.
 * Codes are lower-case words joined by hyphens, listed in docs/notes.md. Both are literals. */
void kt_note(const char *code, const char *message);

/* The same, for what still holds after a reset, such as a feature that the driver lacks. */
void kt_note_lasting(const char *code, const char *message);

/* The same, and adds to a count that ends the message: "Launches that stalled" gains ": 12." */
void kt_note_count(const char *code, uint64_t count, const char *message);

/* Until a call is counted there is no report to carry a note, so this says the cause on stderr. */
void kt_warn_if_no_report(const char *cause);

void kt_note_no_memory(void);

bool kt_notes_snapshot(struct kt_profile *profile);
void kt_notes_reset(void);
