/* Keeps ktrace's timers out of the program's own: its timing events, with which a tuner picks a
 * kernel, and CUPTI, through which another profiler would record the stamps. Any thread. */
#pragma once

#include "backend/cuda/abi.h"
#include "core/sampling/budget.h"

/* The stopwatch runs while the program has recorded a timing event and has yet to read it. */
void kt_stopwatch_event_created(CUevent event, unsigned flags);
void kt_stopwatch_event_destroying(CUevent event);
bool kt_stopwatch_is_timing_event(CUevent event);
void kt_stopwatch_event_recorded(CUevent event);
void kt_stopwatch_events_read(CUevent start, CUevent end);

/* A CUPTI client switched a kind of activity record on or off, or detached altogether. */
void kt_stopwatch_cupti_switched(int activity_kind, bool on);
void kt_stopwatch_cupti_finalized(void);

bool kt_stopwatch_is_running(void);

/* kt_budget_draw(), but sparing while the stopwatch runs, or if the work has timers inside it. */
double kt_stopwatch_draw(struct kt_sampler *sampler, double cost_ns, bool times_itself);

/* For a forked child. */
void kt_stopwatch_forget(void);
