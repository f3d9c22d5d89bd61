/* GPU time per frame. A frame is charged each call's expected time when the call is counted, and
 * the difference when its reading comes. So it is exact when all is timed, and estimated if not. */
#pragma once

#include "core/model/profile.h"

/* The number of the frame under way. Any thread may read it. */
extern _Atomic uint32_t kt_current_frame;

/* These need the core lock. */
void kt_frames_end(void);
void kt_frames_correct(uint32_t frame, double difference_ns);
/* A reading that may hold a compile. The rows' snapshot, which comes first, says how much does. */
void kt_frames_add_first_call(uint32_t frame, double ns);
bool kt_frames_snapshot(struct kt_profile *profile);
void kt_frames_reset(void);
