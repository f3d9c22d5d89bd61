/* Some drivers compile a shader inside its first call. Such a call counts as a typical one, and
 * what it took beyond that is kept apart, as the time to compile. */
#pragma once

#include "core/sampling/estimate.h"

/* Whether the estimate's warm-ups were too slow, against `typical`, to be only the shader's work.
 */
bool kt_first_calls_compiled(const struct kt_estimate *estimate, const struct kt_estimate *typical);

/* What the readings would have been for `factor` times the work. */
void kt_estimate_scale(struct kt_estimate *estimate, double factor);

/* Adds the first calls' readings, less stats->compile_ns. False when there is no memory. */
bool kt_first_calls_add(struct kt_stats *stats, const struct kt_stats *first_calls);
