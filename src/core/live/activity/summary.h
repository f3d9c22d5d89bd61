/* Turns a copy of the ledger into a profile's steps and activity. */
#pragma once

#include "core/live/activity/ledger.h"
#include "core/model/profile.h"

/* Once the rows are named, and before any is filtered out. It names places, so call it on a large
 * stack and without the core lock. False means no memory. */
bool kt_activity_summarize(struct kt_profile *profile, struct kt_ledger_copy *ledger);
