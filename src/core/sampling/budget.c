/* A launch is timed with a probability that grows with its duration over the cost of timing it, so
 * a GPU that is always busy costs exactly the share. Credit or debt then scales all probabilities,
 * which corrects for an idle GPU, for several busy ones, and for costs that were guessed wrong. */
#include "core/sampling/budget.h"

#include "base/hash.h"

#include <math.h>

/* The rest of the share is a margin for costs that cannot be measured, such as cache misses. */
#define SHARE_TO_SPEND 0.7
/* This much run time's worth of credit multiplies every probability by e. */
#define RESPONSE_NS 250e6
#define MOST_CREDIT 3.0
#define MOST_DEBT 6.0
/* A stratum's nth launch is timed with a probability of at least this over n. */
#define FIRST_LAUNCHES 3.0f
#define LEAST_PROBABILITY 1e-6f
/* The most that timing may add to what the program's own timers read. */
#define WATCHED_SHARE 0.01
/* A kernel and the gap after it take at least this, so a stratum with no reading has a chance. */
#define SHORTEST_LAUNCH_NS 2000.0f
/* A variant this long gets a first reading at once, unless the budget is in debt. */
#define LONG_LAUNCH_NS 16e3f

/* Every launch reads these, so they keep a cache line away from what timed launches write. */
static struct {
    _Alignas(64) atomic_bool times_all;
    _Atomic float gain, throttle;
} odds;

static struct {
    _Alignas(64) _Atomic uint64_t host_ns;
    _Atomic uint64_t gpu_ns, fixed_ns;
    _Atomic uint64_t refunded_ns, host_at_refund_ns;
    _Atomic uint64_t advanced_at_ns, spent_at_advance_ns, fixed_at_advance_ns;
    _Atomic double credit; /* In units of RESPONSE_NS's earnings. */
    _Atomic double allowance_ns, share;
} account;

static KT_THREAD_LOCAL uint64_t random_state;

void kt_budget_seed(uint64_t seed)
{
    random_state = seed;
}

static KT_RARE uint64_t first_state(void)
{
    uint64_t now_ns = kt_now_ns();
    return kt_hash(&now_ns, sizeof now_ns, (uintptr_t)&random_state);
}

/* The high bits of a linear congruential generator, scaled to [0, 1). */
static float next_random(void)
{
    uint64_t state = random_state ? random_state : first_state();
    random_state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (float)(int32_t)(random_state >> 40) * 0x1p-24f;
}

static inline double draw(struct kt_sampler *sampler, float probability)
{
    if (probability < 1 && next_random() >= probability)
        return 0;
    float weight = probability < 1 ? 1 / probability : 1;
    atomic_store_explicit(&sampler->launches, sampler->launches + weight, memory_order_relaxed);
    return weight;
}

static inline float larger(float a, float b)
{
    return a > b ? a : b;
}

/* When the budget cannot pay for a reading of each variant, the long ones get theirs first. */
static inline float for_novelty(const struct kt_sampler *sampler)
{
    float first_launches = FIRST_LAUNCHES;

    if (sampler->family) {
        /* A reset forgets readings and launches, but not durations. */
        bool was_read = sampler->launches > 0 && sampler->duration_ns > 0;
        float unread_ns = was_read ? 0 : kt_sampler_expected_ns(sampler);
        first_launches = larger(unread_ns, SHORTEST_LAUNCH_NS) / LONG_LAUNCH_NS;
    }
    return odds.throttle * first_launches / (sampler->launches + 1);
}

double kt_budget_draw(struct kt_sampler *sampler, double cost_ns)
{
    if (odds.times_all || kt_sampler_is_new(sampler))
        return draw(sampler, 1);
    float for_duration = odds.gain * sampler->duration_ns / (float)cost_ns;
    return draw(sampler, larger(for_duration, for_novelty(sampler)) + LEAST_PROBABILITY);
}

double kt_budget_draw_sparingly(struct kt_sampler *sampler, double cost_ns, bool explore)
{
    double share = odds.times_all ? WATCHED_SHARE : fmin(account.share, WATCHED_SHARE);
    float gain = (float)(SHARE_TO_SPEND * share) * odds.throttle;
    float for_duration = gain * larger(sampler->duration_ns, SHORTEST_LAUNCH_NS) / (float)cost_ns;
    return draw(sampler, larger(for_duration, explore ? for_novelty(sampler) : 0));
}

double kt_budget_thin(double weight, double probability)
{
    return next_random() < probability ? weight / probability : 0;
}

void kt_sampler_observe(struct kt_sampler *sampler, double duration_ns)
{
    float before = sampler->duration_ns;
    float step = before > 0 ? 1.0f / 16 : 1;
    atomic_store_explicit(&sampler->duration_ns, before + step * ((float)duration_ns - before),
                          memory_order_relaxed);
}

static void set_credit(double credit)
{
    account.credit = credit;
    odds.gain = (float)(SHARE_TO_SPEND * account.share * exp(credit));
    odds.throttle = (float)exp(fmin(credit, 0));
}

void kt_budget_start(const struct kt_budget *budget, uint64_t now_ns)
{
    account.host_ns = account.gpu_ns = account.fixed_ns = 0;
    account.refunded_ns = account.host_at_refund_ns = 0;
    account.spent_at_advance_ns = account.fixed_at_advance_ns = 0;
    account.advanced_at_ns = now_ns;
    account.allowance_ns = budget->all ? INFINITY : (double)budget->allowance_ns;
    account.share = budget->share;
    set_credit(0);
    odds.times_all = account.allowance_ns > 0;
}

void kt_budget_resume(uint64_t now_ns)
{
    account.advanced_at_ns = now_ns;
}

static double growth(_Atomic uint64_t *before, uint64_t now)
{
    return (double)now - (double)atomic_exchange(before, now);
}

static uint64_t timing_cost_ns(void)
{
    /* In this order, and clamped, since other threads may charge, refund or reset meanwhile. */
    uint64_t refunded_ns = account.refunded_ns, host_ns = account.host_ns;
    return account.gpu_ns + (host_ns > refunded_ns ? host_ns - refunded_ns : 0);
}

void kt_budget_advance(uint64_t now_ns)
{
    uint64_t before_ns = account.advanced_at_ns;
    if (now_ns < before_ns + KT_MILLISECOND ||
        !atomic_compare_exchange_strong(&account.advanced_at_ns, &before_ns, now_ns))
        return;

    double rate = SHARE_TO_SPEND * account.share;
    double earned_ns = rate * (double)(now_ns - before_ns);
    double surplus_ns = earned_ns - growth(&account.spent_at_advance_ns, timing_cost_ns()) -
                        fmin(growth(&account.fixed_at_advance_ns, account.fixed_ns), earned_ns / 2);

    if (odds.times_all) {
        account.allowance_ns = account.allowance_ns + surplus_ns;
        if (account.allowance_ns <= 0)
            odds.times_all = false;
        return;
    }
    double credit = account.credit + surplus_ns / fmax(rate * RESPONSE_NS, 1);
    set_credit(fmax(-MOST_DEBT, fmin(credit, MOST_CREDIT)));
}

void kt_budget_charge(double host_ns, double gpu_ns)
{
    account.host_ns += (uint64_t)fmax(host_ns, 0);
    account.gpu_ns += (uint64_t)fmax(gpu_ns, 0);
}

void kt_budget_charge_fixed(double host_ns)
{
    account.fixed_ns += (uint64_t)host_ns;
}

void kt_budget_refund(double share)
{
    double charged_ns = growth(&account.host_at_refund_ns, account.host_ns);
    account.refunded_ns += (uint64_t)fmax(charged_ns * fmin(share, 1), 0);
}

bool kt_budget_times_all(void)
{
    return odds.times_all;
}

bool kt_budget_affords(double cost_ns)
{
    /* Going a little into debt is allowed, or a large cost would never be paid. */
    double unit_ns = SHARE_TO_SPEND * account.share * RESPONSE_NS;
    return odds.times_all || account.credit >= MOST_CREDIT ||
           cost_ns <= (account.credit + 1) * unit_ns;
}

double kt_budget_spent_ns(void)
{
    return (double)(timing_cost_ns() + account.fixed_ns);
}

double kt_budget_gpu_spent_ns(void)
{
    return (double)account.gpu_ns;
}

double kt_budget_host_spent_ns(void)
{
    return (double)(account.host_ns + account.fixed_ns);
}
