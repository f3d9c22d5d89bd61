/* Prometheus' text format: a metric's header, then each series as a start, labels and an end. */
#pragma once

#include "core/model/profile.h"

#include <stdio.h>

enum {
    KT_MOST_SERIES = 100, /* Of one metric's rows. The rest add up under "<other>". */
    KT_LABEL_COLUMNS = 160,
};

struct kt_metric {
    const char *name, *help; /* The name is what follows "ktrace_". */
};

void kt_series_header(struct kt_metric metric, const char *type, FILE *out);
void kt_series_start(const char *name, const struct kt_process *process, FILE *out);
/* A NULL value is the empty one. */
void kt_series_label(const char *name, const char *value, FILE *out);
/* The API, the device and the id, which keep rows of one name apart. */
void kt_series_row_labels(const struct kt_kernel_row *row, FILE *out);
void kt_series_end(double value, FILE *out);
