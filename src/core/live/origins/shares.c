/* As in core/sampling/estimate.h, a call that was certain to be timed stands only for itself. The
 * other calls are shared out as the weighted sample of them was. */
#include "core/live/origins/shares.h"

#include "base/grow.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <math.h>

/* In the order in which they best stand for calls that have no reading. */
enum sort { SAMPLED, CERTAIN, WARM_UP, SORT_COUNT };

struct sum {
    double calls, ns;
};

struct kt_share {
    struct kt_share *next;
    uint32_t origin;
    struct sum sums[SORT_COUNT];
};

atomic_bool kt_shares_wanted;
static size_t share_count; /* Needs the core lock. */

static struct kt_share *share_of(struct kt_shape *shape, uint32_t origin)
{
    struct kt_share *unowned = NULL;
    size_t count = 0;

    for (struct kt_share *share = shape->shares; share; share = share->next, count++) {
        if (share->origin == origin)
            return share;
        if (!share->origin)
            unowned = share;
    }
    if (origin && (count >= KT_MAX_ORIGINS_PER_SHAPE || share_count >= KT_MAX_SHARES)) {
        kt_note_lasting("origin-limit", KT_ORIGIN_LIMIT_MESSAGE);
        if (unowned)
            return unowned;
        origin = 0;
    }

    struct kt_share *share = malloc(sizeof *share);
    if (!share) {
        kt_note_no_memory();
        return NULL;
    }
    *share = (struct kt_share){shape->shares, origin};
    share_count++;
    return shape->shares = share;
}

void kt_shares_add(struct kt_shape *shape, uint32_t origin, double ns, double weight, bool warm_up)
{
    struct kt_share *share = kt_shares_wanted ? share_of(shape, origin) : NULL;
    if (share) {
        struct sum *sum = &share->sums[warm_up ? WARM_UP : weight > 1 ? SAMPLED : CERTAIN];
        sum->calls += weight;
        sum->ns += weight * ns;
    }
}

void kt_shares_reset(struct kt_shape *shape)
{
    for (struct kt_share *share = shape->shares; share; share = share->next)
        memset(share->sums, 0, sizeof share->sums);
}

static void add(struct sum *sum, struct sum more)
{
    sum->calls += more.calls;
    sum->ns += more.ns;
}

static bool append(struct kt_kernel_row *row, uint32_t origin, struct sum part)
{
    if (part.calls == 0 && part.ns == 0)
        return true;
    struct kt_origin_row *added = KT_APPEND(row->origins, row->origin_count);
    if (added)
        *added = (struct kt_origin_row){origin, (uint64_t)part.calls, part.ns};
    return added;
}

static bool append_shares(struct kt_kernel_row *row, const struct kt_shape *shape, struct sum whole)
{
    struct sum all[SORT_COUNT] = {0};
    enum sort best = 0;

    for (const struct kt_share *share = shape->shares; share; share = share->next)
        for (enum sort sort = 0; sort < SORT_COUNT; sort++)
            add(&all[sort], share->sums[sort]);
    while (best < SORT_COUNT && all[best].calls == 0)
        best++;
    if (best == SORT_COUNT)
        return append(row, shape->last_origin ? shape->last_origin : shape->family->last_origin,
                      whole);

    struct sum rest = {fmax(whole.calls - all[CERTAIN].calls - all[WARM_UP].calls, 0),
                       fmax(whole.ns - all[CERTAIN].ns - all[WARM_UP].ns, 0)};
    struct sum running = {0}, given = {0};

    /* Rounding the running sum makes whole parts that add up. Readings may have come since the
     * total was worked out, so it is also kept within that. */
    for (const struct kt_share *share = shape->shares; share; share = share->next) {
        double of_calls = share->sums[best].calls / all[best].calls;
        double of_time = all[best].ns > 0 ? share->sums[best].ns / all[best].ns : of_calls;

        add(&running, share->sums[CERTAIN]);
        add(&running, share->sums[WARM_UP]);
        add(&running, (struct sum){rest.calls * of_calls, rest.ns * of_time});
        struct sum due = {fmin(round(running.calls), whole.calls),
                          fmin(round(running.ns), whole.ns)};
        if (!share->next)
            due = whole;
        if (!append(row, share->origin, (struct sum){due.calls - given.calls, due.ns - given.ns}))
            return false;
        given = due;
    }
    return true;
}

bool kt_shares_snapshot(struct kt_kernel_row *row, const struct kt_shape *shape, uint64_t calls,
                        double total_ns, struct kt_in_steps in_steps)
{
    struct sum whole = {(double)calls, total_ns}, running = {0};
    struct kt_in_steps given = {0};
    size_t first = row->origin_count;

    if (!kt_shares_wanted)
        return true;
    if (!append_shares(row, shape, whole))
        return false;
    for (size_t i = first; i < row->origin_count; i++) {
        struct kt_origin_row *part = &row->origins[i];
        add(&running, (struct sum){(double)part->calls, part->total_ns});
        struct kt_in_steps due = {
            (uint64_t)round((double)in_steps.calls * (running.calls / whole.calls)),
            whole.ns > 0 ? round(in_steps.total_ns * (running.ns / whole.ns)) : 0};
        part->in_steps =
            (struct kt_in_steps){due.calls - given.calls, due.total_ns - given.total_ns};
        given = due;
    }
    return true;
}
