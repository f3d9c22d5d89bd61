#include "program.h"

#include <math.h>

enum { LANES = 4, QUEUE_DEPTH = 1000 };

unsigned timed_one_in = 1;
bool is_prepared;
double timer_host_ns, recorded_after_ns, true_busy_ns;

static uint64_t empty_ns[LANES];
static struct launched {
    struct kt_ticket ticket; /* No cell when it is not timed. */
    struct kt_reading reading;
    uint32_t serial;
    uint64_t end_ns;
} in_flight[QUEUE_DEPTH];
static size_t launched, finished;

void host_works(double ns)
{
    clock_ns += (uint64_t)ns;
}

static void read_finished(void)
{
    for (; finished < launched && in_flight[finished % QUEUE_DEPTH].end_ns <= clock_ns;
         finished++) {
        const struct launched *launch = &in_flight[finished % QUEUE_DEPTH];
        if (launch->ticket.cell) {
            kt_record_reading(launch->ticket, &launch->reading);
            kt_record_finished(launch->serial, launch->end_ns);
        }
    }
}

static double draw_by_budget(struct kt_shape *shape)
{
    double weight = kt_budget_draw(kt_shape_sampler(shape), timer_host_ns + TIMER_GPU_NS);
    if (weight > 0) {
        host_works(timer_host_ns);
        kt_budget_charge(timer_host_ns, TIMER_GPU_NS);
    }
    return weight;
}

static double draw_evenly(struct kt_shape *shape)
{
    static uint64_t seed = 1;
    bool is_first = shape->sampler.launches == 0;

    shape->sampler.launches = 1;
    return is_first ? 1 : next_fraction(&seed) * timed_one_in < 1 ? timed_one_in : 0;
}

void run_in(unsigned lane, const char *kernel, double ns)
{
    struct kt_shape *shape = shape_of(kernel, 1);
    double weight = timer_host_ns > 0 && kt_recording() ? draw_by_budget(shape) : 0;

    host_works(4 * US);
    if (launched - finished == QUEUE_DEPTH && in_flight[finished % QUEUE_DEPTH].end_ns > clock_ns)
        clock_ns = in_flight[finished % QUEUE_DEPTH].end_ns;
    read_finished();

    uint64_t start_ns = empty_ns[lane] + 1000 > clock_ns ? empty_ns[lane] + 1000 : clock_ns;
    empty_ns[lane] = start_ns + (uint64_t)(ns + (weight > 0 ? TIMER_GPU_NS : 0));
    true_busy_ns += ns;
    host_works(recorded_after_ns);
    if (!kt_recording())
        return;

    if (timer_host_ns == 0)
        weight = draw_evenly(shape);
    bool timed = weight > 0;
    struct kt_ticket ticket = kt_record_calls(&shape->plain, 1);
    in_flight[launched++ % QUEUE_DEPTH] = (struct launched){
        timed ? ticket : (struct kt_ticket){0},
        {ns, weight},
        kt_record_submission(
            &(struct kt_submission){{lane + 1}, 1, .timed = timed, .prepared = is_prepared}),
        empty_ns[lane],
    };
}

void run(const char *kernel, double ns)
{
    run_in(0, kernel, ns);
}

void synchronize(void)
{
    uint64_t since_ns = clock_ns;

    for (size_t lane = 0; lane < LANES; lane++)
        if (empty_ns[lane] > clock_ns)
            clock_ns = empty_ns[lane];
    host_works(5 * US);
    kt_record_wait((struct kt_queue){0}, since_ns, true);
    read_finished();
}

double idle_share(const struct kt_profile *profile, enum kt_idle_cause cause)
{
    return kt_activity_idle_ns(&profile->activity, cause) / profile->activity.wall_ns;
}

void assert_adds_up(const struct kt_profile *profile)
{
    const struct kt_activity *activity = &profile->activity;
    double sum_ns = activity->busy_ns;

    for (size_t i = 0; i < activity->idle_count; i++) {
        ck_assert(activity->idle[i].total_ns > 0);
        ck_assert(i == 0 || activity->idle[i].total_ns <= activity->idle[i - 1].total_ns);
        sum_ns += activity->idle[i].total_ns;
    }
    ck_assert_double_eq(sum_ns, activity->wall_ns);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        ck_assert_uint_le(row->in_steps.calls, row->stats.calls);
        ck_assert_double_le(row->in_steps.total_ns, row->stats.total_ns);
    }
    if (profile->steps.count) {
        ck_assert_uint_le(profile->steps.measured, profile->steps.count);
        ck_assert_double_eq_tol(profile->steps.wall_ns * (double)profile->steps.measured,
                                activity->wall_ns, 1);
    }
}
