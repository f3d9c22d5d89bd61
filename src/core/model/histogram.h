/* A sparse log-linear histogram of durations, with buckets under 1% wide. It merges exactly. */
#pragma once

#include "base/base.h"

struct kt_bucket {
    uint32_t index;
    double weight; /* How many calls its readings stand for. */
};

/* All zero is empty. Buckets are sorted by index. */
struct kt_histogram {
    struct kt_bucket *buckets;
    uint32_t count, capacity;
};

enum { KT_BUCKET_COUNT = 58 * 128 };

uint32_t kt_bucket_index(uint64_t ns);
/* The smallest duration in the bucket. */
uint64_t kt_bucket_floor_ns(uint32_t index);

/* These two return false when there is no memory. */
bool kt_histogram_add(struct kt_histogram *histogram, uint32_t index, double weight);
bool kt_histogram_merge(struct kt_histogram *into, const struct kt_histogram *from);

/* The middle of the bucket that holds this fraction of the weight; 0 when empty. */
double kt_histogram_quantile(const struct kt_histogram *histogram, double fraction);
void kt_histogram_free(struct kt_histogram *histogram);
