/* A fault or a hang, for people. Each writes nothing when there was none, and is false when memory
 * ran out. */
#pragma once

#include "core/model/profile.h"

#include <stdio.h>

/* The head of a report, with a blank line after it. */
bool kt_put_failure_text(const struct kt_failure *failure, FILE *out);
bool kt_put_failure_markdown(const struct kt_failure *failure, FILE *out);

/* For stderr, where each line must say whose it is. */
bool kt_put_failure_message(const struct kt_profile *profile, FILE *out);
