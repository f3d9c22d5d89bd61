/* One picture of a job, on standard output. */
#pragma once

#include "cli/live/job.h"

enum kt_order { KT_ORDER_NOW, KT_ORDER_TOTAL, KT_ORDER_CALLS, KT_ORDER_MEAN, KT_ORDER_COUNT };

struct kt_screen {
    size_t rows, columns;
    size_t top; /* The most kernels to show; 0 is as many as fit. */
    size_t first_row;
    size_t finding_lines; /* In the last picture. */
    enum kt_order order;
    bool is_live, colour;
    const char *place; /* Where the reports are expected. */
};

/* Sorts the job's rows, and keeps first_row within them. */
void kt_screen_draw(struct kt_screen *screen, struct kt_job *job);

/* How many kernels fit. */
size_t kt_screen_page(const struct kt_screen *screen);
