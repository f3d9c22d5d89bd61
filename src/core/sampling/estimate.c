#include "core/sampling/estimate.h"

#include <math.h>

#define SLOW_WARM_UP 3.0

void kt_estimate_add(struct kt_estimate *estimate, double value, double weight, bool warm_up)
{
    if (warm_up || weight <= 1) {
        kt_moments_merge(warm_up ? &estimate->warm_up : &estimate->certain,
                         (struct kt_moments){1, value});
        return;
    }
    double leverage = weight * (weight - 1);
    kt_moments_merge(&estimate->sampled, (struct kt_moments){weight, value});
    kt_moments_merge(&estimate->leverage, (struct kt_moments){leverage, value});
    estimate->leverage_squares += leverage * leverage;
}

void kt_estimate_merge(struct kt_estimate *into, const struct kt_estimate *from)
{
    kt_moments_merge(&into->warm_up, from->warm_up);
    kt_moments_merge(&into->certain, from->certain);
    kt_moments_merge(&into->sampled, from->sampled);
    kt_moments_merge(&into->leverage, from->leverage);
    into->leverage_squares += from->leverage_squares;
}

bool kt_estimate_is_typical(const struct kt_estimate *estimate)
{
    return estimate->certain.weight + estimate->sampled.weight > 0;
}

static double calls_to_price(const struct kt_estimate *estimate, uint64_t calls)
{
    return fmax(0, (double)calls - estimate->warm_up.weight - estimate->certain.weight);
}

/* The readings that best stand for a call that has none. */
static const struct kt_moments *stand_in(const struct kt_estimate *estimate,
                                         const struct kt_estimate *peers)
{
    const struct kt_moments *best_first[] = {&estimate->sampled, &estimate->certain,
                                             &peers->sampled, &peers->certain, &estimate->warm_up};

    for (size_t i = 0; i < KT_LENGTH(best_first); i++)
        if (best_first[i]->weight > 0)
            return best_first[i];
    return &peers->warm_up;
}

struct kt_estimate kt_estimate_warm_up_or(const struct kt_estimate *estimate,
                                          struct kt_estimate others)
{
    bool was_slow = estimate->warm_up.mean > SLOW_WARM_UP * stand_in(estimate, &others)->mean;
    return was_slow ? others : *estimate;
}

double kt_estimate_drop_warm_up(struct kt_estimate *estimate, const struct kt_estimate *peers)
{
    struct kt_moments dropped = estimate->warm_up;
    estimate->warm_up = (struct kt_moments){0};
    return dropped.weight * (dropped.mean - stand_in(estimate, peers)->mean);
}

double kt_estimate_total(const struct kt_estimate *estimate, uint64_t calls,
                         const struct kt_estimate *peers)
{
    return estimate->warm_up.weight * estimate->warm_up.mean +
           estimate->certain.weight * estimate->certain.mean +
           calls_to_price(estimate, calls) * stand_in(estimate, peers)->mean;
}

double kt_estimate_typical(const struct kt_estimate *estimate, uint64_t calls,
                           const struct kt_estimate *peers)
{
    struct kt_moments typical = estimate->certain;
    kt_moments_merge(&typical, (struct kt_moments){calls_to_price(estimate, calls),
                                                   stand_in(estimate, peers)->mean});
    return typical.weight > 0 ? typical.mean : estimate->warm_up.mean;
}

/* The variance of one call. A lone reading shows none, so it is taken as good to its own size. */
static double spread_of(const struct kt_estimate *estimate)
{
    struct kt_moments all = estimate->certain;
    kt_moments_merge(&all, estimate->sampled);
    if (all.weight == 0)
        all = estimate->warm_up;
    bool lone = all.weight <= 1 || (all.squares == 0 && estimate->certain.weight == 0);
    return lone ? all.mean * all.mean / 4 : all.squares / (all.weight - 1);
}

double kt_estimate_variance(const struct kt_estimate *estimate, uint64_t calls,
                            const struct kt_estimate *peers)
{
    const struct kt_moments *leverage = &estimate->leverage;
    double priced = calls_to_price(estimate, calls);

    if (estimate->sampled.weight == 0) {
        double readings = estimate->certain.weight;
        double spread = spread_of(readings > 0 ? estimate : peers);
        return spread * priced * (1 + priced / fmax(readings, 1));
    }

    double scale = priced / estimate->sampled.weight;
    double effective_readings = leverage->weight * leverage->weight / estimate->leverage_squares;
    if (effective_readings < 1.01)
        return scale * scale * leverage->weight * spread_of(estimate);

    double shift = leverage->mean - estimate->sampled.mean;
    double squares = leverage->squares + leverage->weight * shift * shift;
    /* Few readings understate the spread. This widens it about as Student's t does. */
    double widening = 1 + 6 / effective_readings;
    return scale * scale * squares * widening;
}
