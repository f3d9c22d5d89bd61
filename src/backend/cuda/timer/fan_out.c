#include "backend/cuda/timer/fan_out.h"

#include "core/model/notes.h"
#include "core/sampling/budget.h"

enum { LAUNCHES_PER_TIMER = 12 };
/* A thread that fanned out will do so again. The wider it did, the more of its next launches are
 * thinned too, so that the first streams' timers are not paid for in every step. */
enum { AHEAD_PER_LAUNCH = 4, MOST_AHEAD = 64 };

static KT_THREAD_LOCAL unsigned launches_to_thin;

double kt_fan_out_thin(double weight, size_t other_streams, bool is_routine)
{
    if (other_streams >= KT_FAN_OUT_STREAMS) {
        if (launches_to_thin + AHEAD_PER_LAUNCH <= MOST_AHEAD)
            launches_to_thin += AHEAD_PER_LAUNCH;
    } else if (launches_to_thin && is_routine) {
        launches_to_thin--;
    } else {
        return weight;
    }
    weight = kt_budget_thin(weight, 1.0 / LAUNCHES_PER_TIMER);
    if (weight == 0)
        kt_note_count("cuda-fan-out", 1,
                      "Launches not timed so that work on many streams could start together");
    return weight;
}
