#include "core/sampling/crowding.h"

/* One pair of readings with large weights could be chance. */
enum { LEAST_RELEASES = 3 };

/* Whether the host takes much of the GPU, and leaves too little for the guest. */
static bool crowds(const struct kt_crowding *host, const struct kt_crowding *guest)
{
    return host->waves >= 1 || (host->waves >= 0.5 && host->waves + guest->waves > 1);
}

/* A kernel that had to wait ends only once the other's blocks have begun to finish. */
static bool was_released_by(const struct kt_span *host, const struct kt_span *guest)
{
    return host->start_ns <= guest->start_ns &&
           guest->end_ns >= host->end_ns - (host->end_ns - host->start_ns) / 4;
}

static void add(const struct kt_span *host, const struct kt_span *guest, double overlap_ns)
{
    struct kt_crowding *crowding = guest->crowding;

    if (!crowds(host->crowding, crowding))
        return;
    crowding->beside_ns = crowding->beside_ns + overlap_ns;
    if (was_released_by(host, guest)) {
        crowding->behind_ns = crowding->behind_ns + overlap_ns;
        crowding->releases++;
    }
}

void kt_crowding_add(const struct kt_span *a, const struct kt_span *b, uint64_t overlap_ns)
{
    /* A pair is seen only if both were drawn, so it stands for the product of their weights. */
    double pairs = a->batch && a->batch == b->batch ? a->weight : a->weight * b->weight;

    add(a, b, pairs * (double)overlap_ns);
    add(b, a, pairs * (double)overlap_ns);
}

void kt_crowding_reset(struct kt_crowding *crowding)
{
    crowding->beside_ns = 0;
    crowding->behind_ns = 0;
    crowding->releases = 0;
}

bool kt_crowding_judge(const struct kt_crowding *crowding, const struct kt_stats *stats)
{
    double half_ns = stats->total_ns / 2;

    if (!stats->timed || half_ns <= 0)
        return false;
    if (crowding->behind_ns >= half_ns &&
        (crowding->releases >= LEAST_RELEASES || !kt_stats_estimated(stats)))
        return true;
    return crowding->beside_ns >= half_ns &&
           kt_stats_far_above_fastest(stats, kt_stats_mean_ns(stats));
}
