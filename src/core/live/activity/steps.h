/* Decides where one step ends and the next begins, and which steps are measured. For the journal's
 * reader. */
#pragma once

#include "core/live/activity/journal.h"
#include "core/live/activity/tally.h"
#include "core/model/activity.h"

/* What marks steps now. */
struct kt_step_marks {
    enum kt_step_source source;
    uint64_t count;
    uint32_t scope; /* One of the scopes that do; else 0. */
};

extern struct kt_window kt_step_window;

/* Each comes before the entry is tallied. `wall_ns` is the time that has been tallied so far. */
void kt_steps_saw_calls(const struct kt_entry *calls, struct kt_journal_cursor *cursor,
                        uint64_t wall_ns);
/* Asks for what kt_steps_saw_calls() will read for the second of two entries that have shapes. */
void kt_steps_prefetch(const struct kt_entry *previous, const struct kt_entry *calls);
void kt_steps_saw_wait(struct kt_journal_cursor *cursor);
void kt_steps_saw_mark(const struct kt_entry *frame_or_scope, uint64_t wall_ns);

struct kt_step_marks kt_steps_marks(void);

void kt_steps_reset(void);
