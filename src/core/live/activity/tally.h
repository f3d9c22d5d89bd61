/* A sum that also knows its part of the measured steps. Ending a step touches no tally: each
 * catches up when it is next added to. */
#pragma once

#include "base/base.h"

/* The steps from `first` up to `open` are measured. The numbers only go up, across resets too.
 * As a step ends, `first` may move to that step or to the next. */
struct kt_window {
    uint64_t first, open;
};

/* All zero is empty. */
struct kt_tally {
    uint64_t step; /* The last one in which it was added to. */
    int64_t total, before_step, before_window;
};

static inline int64_t kt_tally_before_window(const struct kt_tally *tally,
                                             const struct kt_window *window)
{
    if (tally->step < window->first)
        return tally->total;
    return tally->step == window->first ? tally->before_step : tally->before_window;
}

static inline void kt_tally_add(struct kt_tally *tally, const struct kt_window *window,
                                int64_t amount)
{
    if (tally->step != window->open) {
        tally->before_window = kt_tally_before_window(tally, window);
        tally->before_step = tally->total;
        tally->step = window->open;
    }
    tally->total += amount;
}

static inline int64_t kt_tally_measured(const struct kt_tally *tally,
                                        const struct kt_window *window)
{
    return (tally->step == window->open ? tally->before_step : tally->total) -
           kt_tally_before_window(tally, window);
}

/* Over the window, or over the whole run if that is NULL. Corrections cannot take it below 0. */
static inline double kt_tally_read(const struct kt_tally *tally, const struct kt_window *window)
{
    int64_t sum = window ? kt_tally_measured(tally, window) : tally->total;
    return sum > 0 ? (double)sum : 0;
}
