/* The version and the limits of a stored report. */
#pragma once

enum { KT_JSON_FORMAT = 1 };

/* What a stored report may hold: room for merges of many of the largest profiles. */
enum {
    KT_MAX_REPORT_BYTES = 512 << 20,
    KT_MAX_REPORT_TEXT_BYTES = 1 << 20,
    KT_MAX_REPORT_KERNELS = 1 << 18,
    KT_MAX_REPORT_NODES = 1 << 20,
    KT_MAX_REPORT_TREE_DEPTH = 1024,
    KT_MAX_REPORT_RANKS = 1 << 20,
    KT_MAX_REPORT_NOTES = 4096,
};

/* The most calls, and the most nanoseconds, in a whole report. Twice this still fits 64 bits. */
#define KT_MAX_REPORT_SUM 9e18
