/* Puts the names into a snapshot, and joins the rows that turn out to be one kernel. */
#pragma once

#include "core/model/profile.h"

void kt_shaders_describe(struct kt_profile *profile);
