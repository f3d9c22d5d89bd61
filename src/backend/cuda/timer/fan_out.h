/* When a thread fans work out over streams, each timer delays the start of all that follow. So few
 * of those launches get one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A thread is fanning out when it has timers in flight in this many other streams. */
enum { KT_FAN_OUT_STREAMS = 3 };

/* May draw again, for a launch into a stream in which this thread has no timer in flight, while it
 * has in `other_streams`. Returns the new weight, or 0. */
double kt_fan_out_thin(double weight, size_t other_streams, bool is_routine);
