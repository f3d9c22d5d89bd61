/* Where the wall time of a step went, or of the run where there are no steps. */
#pragma once

#include "core/model/profile.h"

enum kt_time_part {
    KT_TIME_KERNELS,
    KT_TIME_COPIES,   /* With fills. */
    KT_TIME_PASSES,   /* With rays, and any other operation. */
    KT_TIME_FILTERED, /* Rows that a filter took out before the report was stored. */
    KT_TIME_IDLE,
    KT_TIME_UNKNOWN, /* What is left where no activity was stored, or rows have no reading. */
    KT_TIME_PART_COUNT,
};

/* An idle cause, or a part of one that a change to the program would not cure: the gaps between
 * queued commands, and the time in which the host acquires and presents images. */
enum { KT_IDLE_GAPS = KT_IDLE_CAUSE_COUNT, KT_IDLE_DISPLAY, KT_IDLE_REASON_COUNT };
size_t kt_idle_reason(const struct kt_idle *idle);

/* For people. */
extern const char *const kt_time_part_names[KT_TIME_PART_COUNT];
const char *kt_idle_reason_name(size_t reason);

/* The parts, less the overlap, add up to the wall time. */
struct kt_time_split {
    bool per_step;
    double wall_ns; /* 0 when unknown: then there are only the parts of GPU work. */
    double parts_ns[KT_TIME_PART_COUNT];
    double overlap_ns; /* Work that ran beside other work, or on another GPU. */
    double idle_ns[KT_IDLE_REASON_COUNT];
    double start_up_ns; /* Before the wall time begins. In a merge, the mean of its processes. */
};

struct kt_time_split kt_time_split_of(const struct kt_profile *profile);

/* Sets `reasons` to those with a share of `wall_ns` worth telling, largest first, and counts them.
 */
size_t kt_main_idle_reasons(const double idle_ns[KT_IDLE_REASON_COUNT], double wall_ns,
                            size_t reasons[KT_IDLE_REASON_COUNT]);
