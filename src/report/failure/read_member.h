/* Reads the JSON member "failure". */
#pragma once

#include "core/model/profile.h"
#include "report/json/fields.h"

void kt_read_failure(const struct kt_place *object, struct kt_profile *profile);
