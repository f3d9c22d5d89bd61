/* Work that the program timed itself, as rows of the CPU, and the peaks that it states. Any
 * thread. */
#pragma once

#include "core/model/profile.h"

struct kt_span {
    const char *name, *backend; /* Copied. Either may be NULL. */
    uint64_t start_ns;          /* On kt_now_ns()'s clock; 0 when unknown. */
    uint64_t duration_ns;
    enum kt_level level;
    struct kt_work work;
};

void kt_span_record(const struct kt_span *span);

/* Spans that started before now are not recorded. */
void kt_spans_reset(void);

/* 0 is unknown. For GPUs, the user's settings come first and the device's own figures last. */
void kt_peak_set(bool of_gpus, double gflops, double gbps);
