/* Reads the members "steps" and "activity". */
#pragma once

#include "core/model/profile.h"
#include "report/json/fields.h"

void kt_read_steps(const struct kt_place *object, struct kt_profile *profile);
void kt_read_activity(const struct kt_place *object, struct kt_profile *profile);

/* Once the rows are read. Steps that do not say how many were measured take in every call. */
void kt_complete_steps(struct kt_profile *profile);
