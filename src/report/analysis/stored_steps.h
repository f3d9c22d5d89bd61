/* Steps for a report that was stored before ktrace looked for them. */
#pragma once

#include "core/model/profile.h"

/* Sets the profile's steps and each row's part of them, where its frames, its numbered scopes or
 * its counts show them clearly. False when there is no memory. */
bool kt_derive_steps(struct kt_profile *profile);
