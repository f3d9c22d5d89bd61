/* Changes as people read them. NAN gives "-". */
#pragma once

#include "report/units.h"

#include <math.h>
#include <string.h>

/* "+12.3%" */
static inline struct kt_figure kt_change(double fraction)
{
    if (!isfinite(fraction))
        return kt_percent(NAN);
    return kt_figure(fabs(fraction) < 10 ? "%+.1f%%" : "%+.0f%%",
                     fabs(fraction) < 0.0005 ? 0 : 100 * fraction);
}

/* "-4.21 us" */
static inline struct kt_figure kt_signed_duration(double ns)
{
    return isnan(ns) ? kt_duration(NAN)
                     : kt_figure("%c%s", ns <= -0.5 ? '-' : '+', kt_duration(fabs(ns)).text);
}

/* "4 -> 8", or one number when they are the same, or one is 0. */
static inline struct kt_figure kt_calls_change(double before, double after)
{
    struct kt_figure from = kt_mean_count(before), to = kt_mean_count(after);
    if (before == 0 || after == 0 || strcmp(from.text, to.text) == 0)
        return after == 0 ? from : to;
    return kt_figure("%s -> %s", from.text, to.text);
}
