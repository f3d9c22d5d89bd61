#include "report/diff/gates.h"

#include "report/diff/cells.h"

/* The total passes only if its sample rules out a slowdown this far past the limit. */
#define PLAIN_MISS 0.05

bool kt_is_past_the_limit(const struct kt_diff_row *row, const struct kt_diff_options *options)
{
    const struct kt_gate *gate = &options->gates[KT_ROW_GATE];
    return gate->enabled && kt_diff_row_is_gated(row) && row->change > gate->limit &&
           row->gate_share >= options->min_share;
}

static struct kt_figure counted(size_t count, const char *one, const char *many)
{
    return count ? kt_figure("%zu %s", count, count == 1 ? one : many) : kt_figure("%s", "");
}

static bool rule_on_rows(const struct kt_diff *diff, struct kt_ruling *ruling)
{
    size_t compared = 0, passes = 0, rays = 0;
    bool has_passes = false;

    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++) {
        compared += kt_diff_row_is_gated(row) && kt_diff_row_compared(row);
        has_passes |= row->kind == KT_KIND_PASS;
        passes += row->fails && row->kind == KT_KIND_PASS;
        rays += row->fails && row->kind == KT_KIND_RAYS;
    }
    size_t kernels = diff->failure_count - passes - rays;
    struct kt_figure limits = kt_figure("%g%% of the time", 100 * diff->options.min_share);
    double percent = 100 * diff->options.gates[KT_ROW_GATE].limit;

    /* A gate that compared nothing must not pass. */
    ruling->outcome = diff->failure_count ? KT_FAIL : compared ? KT_PASS : KT_UNKNOWN;
    if (ruling->outcome != KT_FAIL)
        return kt_say(&ruling->reason, "%s%s with %s or more slowed down by over %g%%",
                      compared ? "no kernel"
                               : "with no kernel timed on both sides, nothing shows whether one",
                      compared && has_passes ? " or pass" : "", limits.text, percent);
    return kt_say(&ruling->reason, "%s%s%s%s%s with %s or more slowed down by over %g%%",
                  counted(kernels, "kernel", "kernels").text, kernels && passes ? " and " : "",
                  counted(passes, "pass", "passes").text, kernels + passes && rays ? " and " : "",
                  counted(rays, "ray command", "ray commands").text, limits.text, percent);
}

/* `doubt` gets what keeps the figure from speaking for itself, if anything does. */
static enum kt_outcome judge_total(const struct kt_diff *diff, const char **doubt)
{
    const struct kt_diff_total *total = &diff->total;
    double limit = diff->options.gates[KT_TOTAL_GATE].limit, steady = total->steady_change;

    if (steady > limit && steady > total->noise) {
        if (steady - total->unpriced[KT_BEFORE] > limit)
            return KT_FAIL;
        *doubt = ". Calls before that have no reading may account for that";
        return KT_UNKNOWN;
    }
    if (total->change > limit && steady > limit) {
        *doubt = ". That is within the noise: longer runs, more runs or a larger budget would "
                 "settle it";
        return KT_UNKNOWN;
    }
    /* A few calls cannot be a cost of every step, but may be all that a run is about. */
    if (total->change > limit && diff->unit == KT_PER_RUN) {
        *doubt = ". A few calls decide it: warm the program up, or name its step with KTRACE_STEP";
        return KT_UNKNOWN;
    }
    if (total->unpriced[KT_AFTER] > 0 && steady + total->unpriced[KT_AFTER] > limit) {
        *doubt = ". Added calls that have no reading may take it past the limit";
        return KT_UNKNOWN;
    }
    if (steady + total->sampling_noise > limit + PLAIN_MISS) {
        *doubt = ". Too few calls were timed to rule out much more: longer runs, more runs or a "
                 "larger budget would settle it";
        return KT_UNKNOWN;
    }
    return KT_PASS;
}

static bool rule_on_total(const struct kt_diff *diff, struct kt_ruling *ruling)
{
    const struct kt_diff_total *total = &diff->total;
    double limit = diff->options.gates[KT_TOTAL_GATE].limit;
    struct kt_figure steady = {""};
    const char *doubt = "";

    if (total->obstacle) {
        ruling->outcome = KT_UNKNOWN;
        return kt_copy_text(&ruling->reason, total->obstacle);
    }
    if ((total->change > limit) != (total->steady_change > limit))
        steady = kt_figure(" (%s without one-off calls)", kt_change(total->steady_change).text);
    ruling->outcome = judge_total(diff, &doubt);
    return kt_say(&ruling->reason, "GPU time per %s changed by %s%s, and the limit is +%g%%%s",
                  kt_unit_names[diff->unit], kt_change(total->change).text, steady.text,
                  100 * limit, doubt);
}

bool kt_rule(struct kt_diff *diff)
{
    const struct kt_gate *gates = diff->options.gates;
    return (!gates[KT_ROW_GATE].enabled || rule_on_rows(diff, &diff->rulings[KT_ROW_GATE])) &&
           (!gates[KT_TOTAL_GATE].enabled || rule_on_total(diff, &diff->rulings[KT_TOTAL_GATE]));
}
