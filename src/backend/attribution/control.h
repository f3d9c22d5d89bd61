/* The program's say in what is recorded: pauses, resets and the ends of frames. Any thread. */
#pragma once

#include "backend/attribution/ranges.h"
#include "core/live/record.h"
#include "core/live/session.h"

static inline void kt_control_enable(bool enable)
{
    kt_focus_enable(enable);
}

static inline bool kt_control_is_enabled(void)
{
    return kt_focus_enabled();
}

static inline void kt_control_reset(void)
{
    kt_session_reset();
    kt_ranges_reset();
}

static inline void kt_control_end_frame(void)
{
    kt_record_frame();
}
