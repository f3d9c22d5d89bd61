/* The metrics of what a step holds besides kernels. What is unknown has no series. */
#pragma once

#include "report/view.h"

#include <stdio.h>

/* Steps, busy and idle time, and findings. */
void kt_put_step_metrics(const struct kt_profile *profile, FILE *out);

/* Of a view of the operations alone. False when there is no memory. */
bool kt_put_operation_metrics(const struct kt_view *view, FILE *out);

/* The largest scopes. False when there is no memory. */
bool kt_put_scope_metrics(const struct kt_profile *profile, FILE *out);
