/* Writes the members that explain a step. Steps and activity are null where there are none. */
#pragma once

#include "report/json/emit.h"

void kt_write_steps(struct kt_emitter *json, const struct kt_steps *steps);
void kt_write_activity(struct kt_emitter *json, const struct kt_activity *activity);

/* These are worked out for each report, and never read back. */
void kt_write_findings(struct kt_emitter *json, const struct kt_profile *profile);
void kt_write_straggler(struct kt_emitter *json, const struct kt_profile *profile);
