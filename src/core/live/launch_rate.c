#include "core/live/launch_rate.h"

#include "core/live/counter.h"
#include "core/live/lock.h"
#include "core/sampling/budget.h"

#include <math.h>

#define TICK_NS (2 * KT_MILLISECOND)
/* A host that launches less often than this is busy with something else, or is waiting. */
#define LONGEST_LAUNCH_GAP_NS 100e3
/* What counting a launch costs with warm caches, and the most that is not an interruption. */
#define LEAST_COUNTING_NS 50.0
#define MOST_COUNTING_NS 2000.0

static _Atomic double counting_ns = LEAST_COUNTING_NS;
static _Atomic uint64_t next_tick_ns;
static uint64_t started_ns, last_work_ns;
static double launching_wall_ns, launching_gpu_ns;

static struct mark {
    double now_ns, launches, gpu_ns, own_cost_ns;
} last;

static struct mark mark_at(uint64_t now_ns)
{
    return (struct mark){(double)now_ns, (double)kt_counter_read(&kt_launch_counter),
                         (double)kt_counter_read(&kt_expected_ns_counter),
                         kt_budget_host_spent_ns()};
}

void kt_launch_rate_start(uint64_t now_ns)
{
    kt_counter_reset(&kt_launch_counter);
    kt_counter_reset(&kt_expected_ns_counter);
    kt_counter_reset(&kt_wait_ns_counter);
    started_ns = last_work_ns = now_ns;
    launching_wall_ns = launching_gpu_ns = 0;
    last = mark_at(now_ns);
}

void kt_launch_rate_saw_work(uint64_t until_ns)
{
    if (until_ns > last_work_ns)
        last_work_ns = until_ns;
}

void kt_launch_rate_saw_counting(double ns)
{
    if (ns < MOST_COUNTING_NS)
        counting_ns = counting_ns + (fmax(ns, LEAST_COUNTING_NS) - counting_ns) / 16;
}

KT_RARE void kt_launch_rate_tick(void)
{
    uint64_t now_ns = kt_now_ns();
    if (now_ns < next_tick_ns || !kt_core_try_lock())
        return;
    next_tick_ns = now_ns + TICK_NS;

    struct mark mark = mark_at(now_ns);
    double launches = mark.launches - last.launches;
    double wall_ns = mark.now_ns - last.now_ns;
    if (wall_ns < launches * LONGEST_LAUNCH_GAP_NS) {
        launching_wall_ns += fmax(wall_ns - (mark.own_cost_ns - last.own_cost_ns), 0);
        launching_gpu_ns += mark.gpu_ns - last.gpu_ns;
    }
    last = mark;
    kt_launch_rate_saw_work(now_ns);
    kt_core_unlock();

    kt_budget_charge_fixed(launches * counting_ns);
    kt_budget_advance(now_ns);
}

void kt_launch_rate_snapshot(struct kt_profile *profile)
{
    profile->host = (struct kt_host){
        .wall_ns = (double)(last_work_ns - started_ns),
        .wait_ns = (double)kt_counter_read(&kt_wait_ns_counter),
        .added_ns = kt_budget_spent_ns(),
        .launching_wall_ns = round(launching_wall_ns),
        .launching_gpu_ns = launching_gpu_ns,
    };
}
