#include "core/live/activity/period.h"

#include <stdlib.h>
#include <string.h>

enum { SET_BITS = 10, PAIRS_IN_A_SET = 4 };
/* A network's layer has fewer launches than this, and repeats as a step does. Only the few launches
 * between two steps, or a wait, tell them apart. So a short period must hold exactly. */
enum { LONGEST_LAYER = 200 };
enum { REPEATS_TO_MARK = 1, REPEATS_TO_REPORT = 3 };
/* A tuner's loop repeats as a step does, and may outlast the program's real steps. */
enum { WATCHED_DISCOUNT = 16 };

/* What lay between two sightings of a pair. It is one word, so that two compare at once. */
struct interval {
    uint32_t twice_launches_and_waited;
};

struct pair {
    uint64_t hash;
    uint64_t launches_at, waits_at, at_ns; /* At its last sighting. */
    uint64_t sightings, repeats;
    double covered_ns;           /* By the intervals that repeated. */
    float last_ns;               /* The last interval's. */
    struct interval last, usual; /* The usual one has come twice in a row. */
    uint32_t breaks;
    /* A pair may be in two loops, as the forward pass is in training and in evaluation. The usual
     * interval and the time covered are those of the loop that it was last in. */
    struct other_loop {
        struct interval usual;
        float covered_ns;
        uint64_t repeats;
    } other;
};

static struct {
    struct pair sets[1 << SET_BITS][PAIRS_IN_A_SET];
    struct pair *marker;
    double marker_merit;  /* Below 0 while the marker is not regular. */
    struct interval step; /* The marker's usual interval, in the loop for which it was chosen. */
    uint64_t steps, launches_at_step;
    uint64_t launches, waits;
    uint64_t launches_at_new_kernel;
} period;

static int64_t launches_in(struct interval interval)
{
    return interval.twice_launches_and_waited / 2;
}

static bool has_wait(struct interval interval)
{
    return interval.twice_launches_and_waited % 2;
}

static bool is_layer_sized(struct interval interval)
{
    return launches_in(interval) < LONGEST_LAYER;
}

static bool are_alike(struct interval a, struct interval b)
{
    if (a.twice_launches_and_waited == b.twice_launches_and_waited)
        return true;

    int64_t length = launches_in(a), difference = labs(length - launches_in(b));
    if (has_wait(a) && has_wait(b))
        return difference * 10 <= length;
    return !is_layer_sized(a) && difference * 32 <= length;
}

static bool is_much_shorter(struct interval a, struct interval b)
{
    return launches_in(a) * 3 < launches_in(b) * 2;
}

static bool are_of_one_loop(struct interval a, struct interval b)
{
    return !is_much_shorter(a, b) && !is_much_shorter(b, a);
}

static bool may_be_a_layer(const struct pair *pair)
{
    return is_layer_sized(pair->usual) && !has_wait(pair->usual);
}

/* One break is forgiven, such as the end of a warm-up. */
static bool is_regular(const struct pair *pair, uint64_t least_repeats)
{
    uint64_t repeats_per_break = may_be_a_layer(pair) ? 300 : 4;
    return pair->repeats >= least_repeats &&
           pair->breaks * repeats_per_break <= repeats_per_break + pair->repeats;
}

static KT_APART double merit(const struct pair *pair)
{
    if (!is_regular(pair, REPEATS_TO_MARK))
        return -1;
    return may_be_a_layer(pair) && pair->breaks > 1 ? pair->covered_ns / 10 : pair->covered_ns;
}

/* Of two periods that cover about as much of the run, the longer is a multiple of the step, as when
 * a program logs every tenth one. But while a step is overdue, the shorter is another loop. */
static bool beats_marker(const struct pair *pair)
{
    if (!period.marker || period.marker_merit < 0)
        return merit(pair) >= 0;

    bool is_part = is_much_shorter(pair->usual, period.step) &&
                   period.launches - period.launches_at_step <= (uint64_t)launches_in(period.step);
    double to_beat = period.marker_merit * (is_part ? 0.8 : 1.3);
    /* Merit is at most the time covered, which rules out nearly every pair cheaply. */
    return pair->covered_ns > to_beat && merit(pair) > to_beat;
}

static KT_APART struct pair *replace_stalest(struct pair *set, uint64_t hash)
{
    struct pair *stalest = set == period.marker ? set + 1 : set;

    for (struct pair *pair = set; pair < set + PAIRS_IN_A_SET; pair++)
        if (pair != period.marker && pair->launches_at < stalest->launches_at)
            stalest = pair;
    *stalest = (struct pair){hash};
    return stalest;
}

static struct pair *set_of(uint64_t hash)
{
    return period.sets[hash >> (64 - SET_BITS)];
}

void kt_period_prefetch(uint64_t pair)
{
    const struct pair *set = set_of(pair);
    __builtin_prefetch(&set[0], 1);
    __builtin_prefetch(&set[0].breaks, 1);
    __builtin_prefetch(&set[1].sightings, 1);
}

static struct pair *find_pair(uint64_t hash)
{
    struct pair *set = set_of(hash);

    for (struct pair *pair = set; pair < set + PAIRS_IN_A_SET; pair++)
        if (pair->hash == hash)
            return pair;
    return replace_stalest(set, hash);
}

/* Of the loops that the pair has left, it remembers the one that took longest. */
static KT_APART void change_usual(struct pair *pair, struct interval interval)
{
    if (pair->repeats && !are_of_one_loop(interval, pair->usual)) {
        bool returns = are_of_one_loop(interval, pair->other.usual);
        double covered_ns = returns ? pair->other.covered_ns : 0;
        if (returns || pair->covered_ns > pair->other.covered_ns)
            pair->other = (struct other_loop){pair->usual, (float)pair->covered_ns,
                                              pair->repeats - pair->other.repeats};
        pair->covered_ns = covered_ns;
    }
    pair->usual = interval;
}

/* False when the interval breaks the pair's rhythm, or it has none yet. */
static bool follow(struct pair *pair, struct kt_period_launch launch)
{
    uint64_t launches = period.launches - pair->launches_at;
    struct interval interval = {2 * (launches < INT32_MAX ? (uint32_t)launches : INT32_MAX) +
                                (period.waits != pair->waits_at)};
    float took_ns = launch.at_ns > pair->at_ns ? (float)(int64_t)(launch.at_ns - pair->at_ns) : 0;
    /* Trying one new kernel after another is tuning, however regular it is. */
    bool counts = period.launches_at_new_kernel < pair->launches_at;
    bool repeated = counts && (are_alike(interval, pair->usual) || are_alike(interval, pair->last));

    if (repeated) {
        /* The shorter of two, so that a compile in one interval does not count. */
        float covered_ns = took_ns < pair->last_ns ? took_ns : pair->last_ns;
        if (interval.twice_launches_and_waited != pair->usual.twice_launches_and_waited)
            change_usual(pair, interval);
        pair->covered_ns += launch.watched ? covered_ns / WATCHED_DISCOUNT : covered_ns;
        pair->repeats++;
    } else if (counts && pair->repeats && pair->breaks < UINT32_MAX) {
        pair->breaks++;
    }
    pair->last = interval;
    pair->last_ns = took_ns;
    return repeated;
}

static KT_APART enum kt_period_event choose_marker(struct pair *pair)
{
    period.marker = pair;
    period.marker_merit = merit(pair);
    period.step = pair->usual;
    period.steps = pair->sightings - pair->other.repeats;
    period.launches_at_step = period.launches;
    return KT_PERIOD_NEW_STEP;
}

static KT_APART enum kt_period_event follow_marker(struct pair *marker, bool repeated)
{
    if (are_of_one_loop(marker->usual, period.step)) {
        period.marker_merit = merit(marker);
        period.step = marker->usual;
    } else if (repeated && beats_marker(marker)) {
        return choose_marker(marker);
    }
    /* A round of a shorter loop, such as evaluation, belongs to the step that it interrupts. */
    if (is_much_shorter(marker->last, period.step))
        return KT_PERIOD_NOTHING;
    period.steps++;
    period.launches_at_step = period.launches;
    return KT_PERIOD_STEP;
}

enum kt_period_event kt_period_saw_launch(struct kt_period_launch launch)
{
    struct pair *pair = find_pair(launch.pair);

    period.launches++;
    bool repeated = pair->sightings++ && follow(pair, launch);
    pair->launches_at = period.launches;
    pair->waits_at = period.waits;
    pair->at_ns = launch.at_ns;

    if (pair == period.marker)
        return follow_marker(pair, repeated);
    return repeated && beats_marker(pair) ? choose_marker(pair) : KT_PERIOD_NOTHING;
}

void kt_period_saw_wait(void)
{
    period.waits++;
}

void kt_period_saw_new_kernel(void)
{
    period.launches_at_new_kernel = period.launches;
}

uint64_t kt_period_count(void)
{
    const struct pair *marker = period.marker;
    return marker && is_regular(marker, REPEATS_TO_REPORT) ? period.steps : 0;
}

void kt_period_reset(void)
{
    /* Clearing the table would make its pages resident in a process that never launches. */
    if (period.launches)
        memset(&period, 0, sizeof period);
}
