/* The model knows when some queue had work. The rows know how long that work ran. What is left of
 * the queued time lay between kernels, or went to ktrace's timers. */
#include "core/live/activity/summary.h"

#include "core/live/activity/step_names.h"
#include "core/live/origins/where.h"
#include "core/model/options.h"
#include "core/model/scope_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLACES_PER_CAUSE = 8 };
#define MOST_DROPPED 0.01
/* With more of the calls in rows that have no reading, the rows cannot tell the busy time. */
#define MOST_UNTIMED 0.05

struct work {
    double ns, calls, untimed_calls;
};

static struct work sum_work(const struct kt_profile *profile, bool in_steps)
{
    struct work work = {0};

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        double calls = (double)(in_steps ? row->in_steps.calls : row->stats.calls);
        if (!kt_apis[row->api].on_gpu)
            continue;
        work.ns += in_steps ? row->in_steps.total_ns : row->stats.total_ns;
        work.calls += calls;
        if (!row->stats.timed && row->stats.grouped < row->stats.calls)
            work.untimed_calls += calls;
    }
    return work;
}

static double busy_ns(struct work work, const struct kt_ledger_sums *sums)
{
    return work.untimed_calls > MOST_UNTIMED * work.calls ? sums->queued_ns
                                                          : fmin(round(work.ns), sums->queued_ns);
}

static bool add_idle(struct kt_activity *activity, struct kt_idle idle)
{
    return idle.total_ns <= 0 || kt_activity_add_idle(activity, &idle);
}

/* Origins that differ only above the user's line are one place. ktrace takes its share of each. */
static bool gather_places(struct kt_activity *places, const struct kt_ledger_copy *ledger,
                          double own_share_of_launches)
{
    bool added = true;

    for (size_t i = 0; added && i < ledger->idle_count; i++) {
        const struct kt_idle_sum *sum = &ledger->idle[i];
        double own_ns =
            sum->cause == KT_IDLE_LAUNCH ? round(sum->total_ns * own_share_of_launches) : 0;
        struct kt_idle idle = {sum->cause, kt_origin_where(sum->origin), (char *)sum->call,
                               sum->total_ns - own_ns, sum->pauses};
        added = add_idle(places, idle) &&
                add_idle(places, (struct kt_idle){KT_IDLE_KTRACE, .total_ns = own_ns});
        free(idle.where);
    }
    kt_activity_sort(places);
    return added;
}

static bool add_largest_places(struct kt_activity *activity, const struct kt_ledger_copy *ledger,
                               double own_share_of_launches)
{
    struct kt_activity places = {0};
    size_t kept[KT_IDLE_CAUSE_COUNT] = {0};
    bool added = gather_places(&places, ledger, own_share_of_launches);

    for (size_t i = 0; added && i < places.idle_count; i++) {
        struct kt_idle idle = places.idle[i];
        if (kept[idle.cause]++ >= PLACES_PER_CAUSE)
            idle.where = NULL;
        added = add_idle(activity, idle);
    }
    kt_activity_free(&places);
    return added;
}

static bool fill_activity(struct kt_profile *profile, const struct kt_ledger_copy *ledger)
{
    const struct kt_ledger_sums *sums = ledger->measured_steps ? &ledger->steps : &ledger->run;
    struct kt_activity *activity = &profile->activity;

    activity->start_up_ns = fmax(ledger->start_up_ns, 0);
    activity->wall_ns = sums->queued_ns + sums->idle_ns;
    activity->busy_ns = busy_ns(sum_work(profile, ledger->measured_steps), sums);

    /* ktrace's time on the host delays only the launches that the GPU is waiting for. */
    double between_ns = sums->queued_ns - activity->busy_ns;
    double own_between_ns = fmin(sums->own_gpu_ns, between_ns);
    double own_launch_ns = sums->own_host_ns * sums->starved_launches / sums->launches;
    bool filled =
        add_largest_places(activity, ledger, fmin(own_launch_ns / sums->launch_idle_ns, 1)) &&
        add_idle(activity, (struct kt_idle){KT_IDLE_LAUNCH, KT_BETWEEN_QUEUED_COMMANDS,
                                            .total_ns = between_ns - own_between_ns}) &&
        add_idle(activity, (struct kt_idle){KT_IDLE_KTRACE, .total_ns = own_between_ns});
    kt_activity_sort(activity);
    return filled;
}

static const struct kt_kernel_row *find_chosen_row(const struct kt_profile *profile)
{
    const struct kt_kernel_row *rarest = NULL;

    for (size_t i = 0; kt_settings()->step && i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        if ((!rarest || row->stats.calls < rarest->stats.calls) &&
            (kt_step_is_chosen(row->name) || kt_step_is_chosen(row->symbol)))
            rarest = row;
    }
    return rarest;
}

/* For marks that gave no whole step to measure, and for a kernel that matches KTRACE_STEP only by
 * the name that it gets in a report. */
static void measure_whole_run(struct kt_profile *profile, const struct kt_ledger_copy *ledger)
{
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        if (kt_apis[row->api].on_gpu)
            row->in_steps = (struct kt_in_steps){row->stats.calls, row->stats.total_ns};
    }
    profile->steps.measured = ledger->marks.count;
}

static bool name_marker(struct kt_profile *profile, const struct kt_step_marks *marks,
                        const struct kt_kernel_row *chosen)
{
    struct kt_scope_name pattern;

    if (!marks->scope)
        return kt_copy_text(&profile->steps.marker, chosen ? chosen->name : NULL);
    const char *name = profile->scopes.nodes[marks->scope].name;
    kt_scope_pattern(&pattern, name, strlen(name));
    return kt_copy_text(&profile->steps.marker, pattern.text);
}

static bool fill_steps(struct kt_profile *profile, struct kt_ledger_copy *ledger)
{
    const struct kt_kernel_row *chosen = find_chosen_row(profile);
    struct kt_step_marks *marks = &ledger->marks;
    struct kt_steps *steps = &profile->steps;

    steps->measured = ledger->measured_steps;
    if (chosen && marks->source != KT_STEPS_SETTING) {
        /* The steps that were measured are some multiple or part of the chosen ones. */
        steps->measured = chosen->in_steps.calls;
        *marks = (struct kt_step_marks){KT_STEPS_SETTING, chosen->stats.calls};
    }
    if (!steps->measured && marks->source != KT_STEPS_SETTING)
        return true;

    const struct kt_ledger_sums *sums = steps->measured ? &ledger->steps : &ledger->run;
    if (!steps->measured)
        measure_whole_run(profile, ledger);
    double measured = (double)steps->measured;
    steps->source = marks->source;
    steps->count = marks->count;
    steps->wall_ns = (sums->queued_ns + sums->idle_ns) / measured;
    steps->gpu_ns = sum_work(profile, true).ns / measured;
    steps->launches = sums->launches / measured;
    steps->waits = sums->waits / measured;
    return name_marker(profile, marks, chosen);
}

static void forget_steps(struct kt_profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        profile->kernels[i].in_steps = (struct kt_in_steps){0};
}

bool kt_activity_summarize(struct kt_profile *profile, struct kt_ledger_copy *ledger)
{
    if (ledger->share_dropped > MOST_DROPPED) {
        forget_steps(profile);
        return kt_profile_note(profile, "no-activity",
                               "Threads launched faster than ktrace could put their launches in "
                               "order, so there are no steps and no idle time.");
    }
    if (ledger->run.launches == 0)
        return true;

    profile->host.wall_ns = fmax(profile->host.wall_ns - ledger->skipped_ns, 0);
    profile->host.launching_gpu_ns = busy_ns(sum_work(profile, false), &ledger->run);
    profile->host.launching_wall_ns = ledger->run.queued_ns + ledger->run.launch_idle_ns;
    return fill_activity(profile, ledger) && fill_steps(profile, ledger) &&
           (!kt_settings()->step || profile->steps.source == KT_STEPS_SETTING ||
            kt_profile_note(profile, "step-not-found",
                            "KTRACE_STEP matches no kernel and no scope that ran."));
}
