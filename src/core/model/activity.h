/* How a run's wall time divides: into steps, and into busy and idle time. Plain data. */
#pragma once

#include "base/base.h"

enum kt_step_source {
    KT_STEPS_NONE,
    KT_STEPS_SETTING, /* KTRACE_STEP names the kernel or the scope. */
    KT_STEPS_FRAME,   /* ktrace_frame(), or a present. */
    KT_STEPS_SCOPE,   /* Numbered scopes, such as "step 17". */
    KT_STEPS_PERIOD,  /* The sequence of launches repeats. */
    KT_STEPS_COUNTS,  /* Derived from the counts of a report that stored no steps. */
    KT_STEPS_UNKNOWN, /* A word that a later ktrace stored. */
    KT_STEP_SOURCE_COUNT,
};

/* As JSON stores them. */
extern const char *const kt_step_source_names[KT_STEP_SOURCE_COUNT];

/* All zero when no steps were found. */
struct kt_steps {
    enum kt_step_source source;
    char *marker;      /* The kernel or scope that KTRACE_STEP or a number marked; may be NULL. */
    uint64_t count;    /* All steps, the first ones too. */
    uint64_t measured; /* Those in the means, which leave out the first ones. Above 0 with steps. */
    /* Means per step. The GPU's time has the operations in it, and a graph is one launch. */
    double wall_ns, gpu_ns, launches;
    double waits; /* Calls in which the program waited for the GPU. */
    /* Worked out from a stored report that had none. Then `waits` is unknown, and so is a wall
     * time of 0. */
    bool derived;
};

/* A row's part of the measured steps. */
struct kt_in_steps {
    uint64_t calls;
    double total_ns;
    double bytes; /* Of a copy or a fill, by the sizes of its shapes; 0 when unknown. */
};

void kt_in_steps_add(struct kt_in_steps *sum, struct kt_in_steps more);

enum kt_idle_cause {
    KT_IDLE_LAUNCH, /* The host launched as fast as it could, and the kernels were shorter. */
    KT_IDLE_SYNC,   /* The program had waited for the GPU, and the queue had to fill again. */
    KT_IDLE_HOST,   /* The host did something else for long. */
    KT_IDLE_DRIVER, /* The host was inside an allocation, a module load or a compile. */
    KT_IDLE_KTRACE,
    KT_IDLE_UNKNOWN, /* A word that a later ktrace stored. */
    KT_IDLE_CAUSE_COUNT,
};

/* As JSON stores them. */
extern const char *const kt_idle_cause_names[KT_IDLE_CAUSE_COUNT];

/* The place of the GPU's own time between commands that were all queued. Its cause is `launch`. */
#define KT_BETWEEN_QUEUED_COMMANDS "<between queued commands>"

struct kt_idle {
    enum kt_idle_cause cause;
    char *where; /* A Python line, else a scope, else a native function; NULL when unknown. */
    char *call;  /* For the driver's time, the function that the host was in; else NULL. */
    double total_ns;
    double pauses; /* How many make up the host's time; 0 when unknown, and for other causes. */
};

/* Over the measured steps, or with no steps over the whole run. All zero when unknown.
 * Busy and idle time are whole nanoseconds, and add up to the wall time. */
struct kt_activity {
    double start_up_ns; /* From the first launch to where the wall time begins. */
    double wall_ns, busy_ns;
    struct kt_idle *idle; /* Largest first. A cause has one for each place. */
    size_t idle_count;
};

/* Adds to the entry with the same cause, place and call, or appends a copy. It does not sort.
 * False when there is no memory. */
bool kt_activity_add_idle(struct kt_activity *activity, const struct kt_idle *idle);
void kt_activity_sort(struct kt_activity *activity);
double kt_activity_idle_ns(const struct kt_activity *activity, enum kt_idle_cause cause);
/* The part of the cause `launch` at KT_BETWEEN_QUEUED_COMMANDS, which no faster host would save. */
double kt_activity_gaps_ns(const struct kt_activity *activity);
bool kt_idle_is_gap(const struct kt_idle *idle);
void kt_activity_free(struct kt_activity *activity);
