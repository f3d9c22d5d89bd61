#pragma once

#include "base/base.h"

enum kt_finding {
    KT_FOUND_FACT,
    KT_FOUND_WARNING, /* A report may lack something. */
    KT_FOUND_PROBLEM, /* There may be no report. */
    KT_FOUND_DEVICE,  /* One whose kernels can be counted. */
    KT_FINDING_COUNT,
};

/* `ktrace doctor` maps it shared, so that the findings of its child processes count. */
extern struct kt_tally {
    unsigned findings[KT_FINDING_COUNT];
    bool check_returned;
} * kt_tally;

/* Prints one line and counts it. */
void kt_found(enum kt_finding finding, const char *format, ...) KT_PRINTF(2, 3);
