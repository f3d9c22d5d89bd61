/* A fault or a hang of the GPU, and the launches that may have caused it. Plain data. */
#pragma once

#include "base/base.h"

/* In a merge the last that any input has is kept: when one rank faults, the others hang. */
enum kt_failure_kind {
    KT_FAILURE_NONE,
    KT_FAILURE_UNKNOWN, /* A word that a later ktrace stored. */
    KT_FAILURE_HANG,
    KT_FAILURE_FAULT,
    KT_FAILURE_KIND_COUNT,
};

/* As JSON stores them. */
extern const char *const kt_failure_kind_names[KT_FAILURE_KIND_COUNT];

enum { KT_MAX_SUSPECTS = 1024 };

/* The unfinished launches of one kernel from one place. */
struct kt_suspect {
    char *name;
    char *where; /* A Python line, else a scope, else a native function; NULL when unknown. */
    uint64_t launches;
    /* Only in a merge: the first process that has this suspect, and how many do. */
    char *process;
    uint64_t processes;
};

/* All zero when there was none. */
struct kt_failure {
    enum kt_failure_kind kind;
    char *error;                 /* Of a fault: what the driver said; may be NULL. */
    double stalled_ns;           /* Of a hang: for how long the GPU has finished nothing. */
    bool marked;                 /* KTRACE_MARK was on. */
    struct kt_suspect *suspects; /* Those of one stream are in the order of their launch. */
    size_t suspect_count;
    uint64_t launches_left_out; /* Past KT_MAX_SUSPECTS. */
};

/* Adds to the suspect with the same name and place, or appends a copy. False with no memory. */
bool kt_failure_add_suspect(struct kt_failure *failure, const struct kt_suspect *suspect);

/* `process` names the input, unless that is a merge itself. False with no memory. */
bool kt_failure_merge(struct kt_failure *sum, const struct kt_failure *input, const char *process);

void kt_failure_free(struct kt_failure *failure);
