/* Keeps a merge within what the reader accepts, by adding up all that grows with its inputs. */
#pragma once

#include "core/model/profile.h"
#include "report/error.h"

/* Doubles, which cannot wrap around. All zero before the first input. */
struct kt_sums {
    double steps, calls_in_steps, bytes;
    double calls, frames, submits, submit_ns, total_ns, longest_mean_ns, weights, amounts;
    double entries; /* Of the scope that has most in each input. */
};

/* False, with the cause, when a merge that took this input too might pass a limit. */
bool kt_sums_add(struct kt_sums *sums, const struct kt_profile *input, struct kt_error *error);
