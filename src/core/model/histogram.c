#include "core/model/histogram.h"

#include <stdlib.h>
#include <string.h>

/* Each power of two is cut into this many buckets. Below 2 * STEPS ns, each is 1 ns wide. */
enum { STEP_BITS = 7, STEPS = 1 << STEP_BITS };

uint32_t kt_bucket_index(uint64_t ns)
{
    if (ns < STEPS)
        return (uint32_t)ns;
    uint32_t shift = 63 - STEP_BITS - (uint32_t)__builtin_clzll(ns);
    return shift * STEPS + (uint32_t)(ns >> shift);
}

static uint32_t shift_of(uint32_t index)
{
    return index < STEPS ? 0 : index / STEPS - 1;
}

uint64_t kt_bucket_floor_ns(uint32_t index)
{
    return (uint64_t)(index - shift_of(index) * STEPS) << shift_of(index);
}

static bool reserve(struct kt_histogram *histogram, uint32_t capacity)
{
    struct kt_bucket *buckets = realloc(histogram->buckets, capacity * sizeof *buckets);
    if (!buckets)
        return false;
    histogram->buckets = buckets;
    histogram->capacity = capacity;
    return true;
}

bool kt_histogram_add(struct kt_histogram *histogram, uint32_t index, double weight)
{
    uint32_t low = 0, high = histogram->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (histogram->buckets[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < histogram->count && histogram->buckets[low].index == index) {
        histogram->buckets[low].weight += weight;
        return true;
    }
    if (histogram->count == histogram->capacity &&
        !reserve(histogram, histogram->capacity + histogram->capacity / 2 + 4))
        return false;

    struct kt_bucket *bucket = &histogram->buckets[low];
    memmove(bucket + 1, bucket, (histogram->count++ - low) * sizeof *bucket);
    *bucket = (struct kt_bucket){index, weight};
    return true;
}

bool kt_histogram_merge(struct kt_histogram *into, const struct kt_histogram *from)
{
    if (into->capacity < from->count && !reserve(into, from->count))
        return false;
    for (uint32_t i = 0; i < from->count; i++)
        if (!kt_histogram_add(into, from->buckets[i].index, from->buckets[i].weight))
            return false;
    return true;
}

double kt_histogram_quantile(const struct kt_histogram *histogram, double fraction)
{
    double total = 0, below = 0;
    for (uint32_t i = 0; i < histogram->count; i++)
        total += histogram->buckets[i].weight;

    for (uint32_t i = 0; i < histogram->count; i++) {
        uint32_t index = histogram->buckets[i].index;
        below += histogram->buckets[i].weight;
        if (below >= fraction * total)
            return (double)kt_bucket_floor_ns(index) +
                   (double)((UINT64_C(1) << shift_of(index)) - 1) / 2;
    }
    return 0;
}

void kt_histogram_free(struct kt_histogram *histogram)
{
    free(histogram->buckets);
    *histogram = (struct kt_histogram){0};
}
