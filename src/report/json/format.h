/* The version and the limits of a stored report. */
#pragma once

#include "core/model/profile.h"

enum { KT_JSON_FORMAT = 1 };

/* Operations and their events have members of their own, so that a reader that knows nothing of
 * them takes none for a kernel. */
static const struct {
    const char *rows, *timeline, *row;
} kt_json_parts[] = {
    [KT_KERNEL_ROWS] = {"kernels", "timeline", "kernel"},
    [KT_OPERATION_ROWS] = {"operations", "operation_timeline", "operation"},
};

/* What a stored report may hold. No run can pass these, and a merge that would is refused. */
enum {
    KT_MAX_REPORT_KERNELS = 1 << 18,
    KT_MAX_REPORT_NODES = 1 << 20,
    KT_MAX_REPORT_TREE_DEPTH = 1024,
    KT_MAX_REPORT_RANKS = 1 << 20,
    KT_MAX_REPORT_NOTES = 4096,
    KT_MAX_REPORT_IDLE = 4096,
    /* Of one value that is parsed whole. A file may be any size, if it starts as a report does. */
    KT_MAX_ENTRY_BYTES = 512 << 20,
};

/* The most calls in a whole report, and the longest reading. Twice this still fits 64 bits. */
#define KT_MAX_REPORT_COUNT 9e18
/* Above the most calls times the longest reading. */
#define KT_MAX_REPORT_TOTAL_NS 1e40
/* Above any variance or sum of declared work, and products of two stay finite. */
#define KT_MAX_REPORT_AMOUNT 1e120
