/* Older reports do not say which rows include waiting for room on the GPU, but may show it. */
#pragma once

#include "core/model/profile.h"

/* Sets crowded_ns in the rows whose `waiting_unknown` is set, and clears that. */
void kt_infer_waiting(struct kt_profile *profile);
