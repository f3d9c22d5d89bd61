/* Decides which launches to time, so that ktrace's cost stays within KTRACE_BUDGET. Any thread. */
#pragma once

#include "core/model/options.h"

#include <stdatomic.h>

/* What is known of one stratum: a shape, or a graph. All zero is one never seen. */
struct kt_sampler {
    _Atomic float duration_ns; /* Recent mean. */
    _Atomic float launches;    /* Estimated from the weights drawn. */
    _Atomic float warm_up_ns;  /* A guess at its duration, until it has one. */
    /* Launches made while the program's own timers ran, counted only as far as matters. */
    _Atomic uint8_t watched_launches;
    /* Its readings can stand in for this one's, which so needs fewer. NULL is none. */
    const struct kt_sampler *family;
};

/* A launch's GPU time, going by recent readings; 0 before any. */
static inline float kt_sampler_expected_ns(const struct kt_sampler *sampler)
{
    float ns = sampler->duration_ns;
    if (ns > 0)
        return ns;

    const struct kt_sampler *family = sampler->family ? sampler->family : sampler;
    ns = family->duration_ns;
    return ns > 0 ? ns : family->warm_up_ns;
}

/* Whether its next launch is timed whatever the budget. That cost is a fixed one. */
static inline bool kt_sampler_is_new(const struct kt_sampler *sampler)
{
    return sampler->launches == 0 && !sampler->family;
}

/* Call once per launch, before it. Returns 0 for "count only", or else the weight 1/p of the
 * reading to take. cost_ns is about what timing it would add to the run. Takes no lock. */
double kt_budget_draw(struct kt_sampler *sampler, double cost_ns);

/* The same for a launch that the program itself is timing. It spends no allowance and no saved
 * credit, with "all" too, and favours a stratum that has few readings only if `explore` is set. */
double kt_budget_draw_sparingly(struct kt_sampler *sampler, double cost_ns, bool explore);

/* A second draw for a launch that was drawn with this weight. Returns its new weight, or 0. */
double kt_budget_thin(double weight, double probability);

/* Updates the recent mean. kt_record_reading() calls it for shapes, a backend for the rest. */
void kt_sampler_observe(struct kt_sampler *sampler, double duration_ns);

/* Pays for timing: host time as measured, plus what the timers took on the GPU. */
void kt_budget_charge(double host_ns, double gpu_ns);

/* A cost that sampling cannot avoid, such as counting. It is reported in full, but takes at most
 * half of the budget, or nothing would be timed. */
void kt_budget_charge_fixed(double host_ns);

/* Whether every launch is being timed: with "all", or while the allowance lasts. */
bool kt_budget_times_all(void);

/* Whether a one-off cost, such as building a graph's twin, fits in the budget now. */
bool kt_budget_affords(double cost_ns);

/* For the rest of core. */
void kt_budget_start(const struct kt_budget *budget, uint64_t now_ns);
void kt_budget_advance(uint64_t now_ns);
/* Time spent paused earns nothing. */
void kt_budget_resume(uint64_t now_ns);
/* This share of the host time that timing has cost since the last call did not delay the run. */
void kt_budget_refund(double share);
/* The first is less the refunds, and the other two are as charged. */
double kt_budget_spent_ns(void);
double kt_budget_host_spent_ns(void);
double kt_budget_gpu_spent_ns(void);
/* Makes this thread's draws repeatable. */
void kt_budget_seed(uint64_t seed);
