/* A stamp stands in for the program's kernel. That gives the lead, from the gate to a kernel's
 * first instruction, and the lag, from its last instruction to the end stamp. */
#include "backend/cuda/timer/calibrate.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 48, TRIES_TO_SHOW_BLOCKING = 3 };
/* As CUPTI has it, a kernel lasts this long past its last instruction, and a stamp has run this
 * long by the time that it reads the clock. The latter is the middle of 0 to 150 ns, by machine. */
#define RETIREMENT_NS 800
#define STAMP_PROLOGUE_NS 80

struct delays {
    double lead_ns, lag_ns, host_ns;
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Totals need a mean, but not one that an interruption or the loading of code decides. */
static double trimmed_mean(double *values, size_t count)
{
    size_t trimmed = count / 6;
    double sum = 0;

    qsort(values, count, sizeof *values, compare_doubles);
    for (size_t i = trimmed; i + trimmed < count; i++)
        sum += values[i];
    return sum / (double)(count - 2 * trimmed);
}

/* A gate that is shut has passed when its own launch returns only if that launch waited. */
static bool launches_block(const struct kt_stamps *stamps)
{
    for (int i = 0; i < TRIES_TO_SHOW_BLOCKING; i++) {
        struct kt_stamp_pair *pair = &stamps->memory->pairs[KT_STAMP_PAIRS - 1 - i];
        kt_stamps_set_gate(pair, KT_GATE_SHUT, false);
        bool passed = kt_stamps_queue_gate(stamps, CU_STREAM_LEGACY, pair, NULL) && pair->start;
        pair->gate_state = KT_GATE_OPEN;
        if (!passed)
            return false;
    }
    return true;
}

/* The stand-in for the kernel writes to a pair of its own, after the one that times it. */
static bool queue_sample(const struct kt_stamps *stamps, struct kt_stamp_pair *pair,
                         bool programmatic, bool gated)
{
    pair[1].end = 0;
    /* Never overlapping: on a shared GPU the samples queue up, and would time each other. */
    kt_stamps_set_gate(pair, gated ? KT_GATE_SHUT : KT_GATE_OPEN, false);
    bool queued = kt_stamps_queue_gate(stamps, CU_STREAM_LEGACY, pair, NULL) &&
                  kt_stamps_queue_stamp(stamps, CU_STREAM_LEGACY, &pair[1].end, programmatic) &&
                  kt_stamps_queue_stamp(stamps, CU_STREAM_LEGACY, &pair->end, stamps->programmatic);
    pair->gate_state = KT_GATE_OPEN;
    return queued;
}

static bool measure(struct delays *delays, const struct kt_stamps *stamps, bool programmatic,
                    bool gated)
{
    struct kt_stamp_pair *pairs = stamps->memory->pairs;
    double lead_ns[SAMPLES], lag_ns[SAMPLES], host_ns[SAMPLES];
    size_t count = 0;

    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t began_ns = kt_now_ns();
        if (!queue_sample(stamps, &pairs[2 * i], programmatic, gated))
            return false;
        host_ns[i] = (double)(kt_now_ns() - began_ns) * 2 / 3;
    }
    if (!KT_CALL(cuStreamSynchronize, CU_STREAM_LEGACY))
        return false;

    for (struct kt_stamp_pair *pair = pairs; pair < pairs + 2 * SAMPLES; pair += 2) {
        if ((pair->start & KT_GATE_STATE_BITS) != KT_GATE_OPEN || !pair[1].end || !pair->end)
            continue;
        lead_ns[count] = (double)(int64_t)(pair[1].end - (pair->start - KT_GATE_OPEN));
        lag_ns[count++] = (double)(int64_t)(pair->end - pair[1].end);
    }
    if (count)
        *delays = (struct delays){trimmed_mean(lead_ns, count), trimmed_mean(lag_ns, count),
                                  trimmed_mean(host_ns, SAMPLES)};
    return count;
}

bool kt_calibrate(struct kt_calibration *calibration, struct kt_stamps *stamps)
{
    bool blocking = launches_block(stamps);
    struct delays plain, dependent;

    if (!measure(&plain, stamps, false, !blocking))
        return false;
    dependent = plain;
    if (stamps->programmatic && !measure(&dependent, stamps, true, !blocking))
        return false;

    /* A programmatic stamp is already resident, so all its lag is the kernel's own. */
    double late_ns = stamps->programmatic && !blocking ? 0 : fmax(plain.lag_ns - RETIREMENT_NS, 0);
    *calibration = (struct kt_calibration){
        .offset_ns = {plain.lead_ns - STAMP_PROLOGUE_NS + late_ns,
                      dependent.lead_ns - STAMP_PROLOGUE_NS + late_ns},
        .gpu_cost_ns =
            plain.lead_ns + plain.lag_ns + (stamps->programmatic ? KT_GATE_SETTLING_NS : 0),
        .host_cost_ns = plain.host_ns,
        .launches_block = blocking,
    };
    return true;
}
