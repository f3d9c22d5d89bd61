/* What slows a run, in a few sentences. docs/steps.md gives the rules. */
#pragma once

#include "core/model/profile.h"

enum { KT_MAX_FINDINGS = 5, KT_SENTENCE_BYTES = 768 };

struct kt_finding {
    const char *cause; /* "host", "launch", "sync", "driver", "pageable" or "copy". */
    double cost_ns;    /* No time is in two findings. */
    double share;      /* Of the wall time. */
    const char *where; /* Borrowed from the profile; NULL when unknown. */
    char sentence[KT_SENTENCE_BYTES]; /* With the cost, the place and what to try. Not yet safe. */
};

struct kt_findings {
    bool per_step; /* Or else the costs are of the whole run. */
    size_t count;  /* 0 for a healthy run, and for one too short to judge. */
    struct kt_finding items[KT_MAX_FINDINGS]; /* Largest first. */
};

struct kt_findings kt_findings_of(const struct kt_profile *profile);
