#include "report/diff/summary.h"

#include "report/diff/cells.h"

/* A smaller difference between two changes is not worth a clause. */
#define WORTH_TELLING 0.005

static struct kt_figure movement(double change, bool is_noise)
{
    if (is_noise)
        return kt_figure("is within the noise (%s)", kt_change(change).text);
    return kt_figure("%s by %s", change > 0 ? "rose" : "fell", kt_change(change).text + 1);
}

static struct kt_figure gpu_movement(const struct kt_diff_total *total)
{
    return movement(total->change,
                    fmax(fabs(total->change), fabs(total->steady_change)) <= total->noise);
}

static struct kt_figure one_off_clause(const struct kt_diff_total *total)
{
    if (fabs(total->change - total->steady_change) <= fmax(total->noise, WORTH_TELLING))
        return (struct kt_figure){""};
    return kt_figure(" (%s without one-off calls)", kt_change(total->steady_change).text);
}

bool kt_summarize(struct kt_diff *diff)
{
    const struct kt_diff_total *total = &diff->total;
    double measured_wall_change =
        diff->sides[KT_AFTER].per_unit.wall_ns / diff->sides[KT_BEFORE].per_unit.wall_ns - 1;
    struct kt_figure wall = {""}, lead = {""};

    if (total->obstacle)
        return kt_say(&diff->summary, "The totals do not compare, because %s.", total->obstacle);
    if (isfinite(total->wall_change)) {
        bool own_cost_shows = fabs(measured_wall_change - total->wall_change) > WORTH_TELLING;
        lead = kt_figure(", and wall time %s", own_cost_shows ? "without ktrace's own cost " : "");
        wall = movement(own_cost_shows ? total->wall_change : measured_wall_change,
                        fabs(total->wall_change) <= total->wall_noise);
    }
    return kt_say(&diff->summary, "GPU time per %s %s%s%s%s.", kt_unit_names[diff->unit],
                  gpu_movement(total).text, one_off_clause(total).text, lead.text, wall.text);
}
