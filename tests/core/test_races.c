/* Launches in the middle of snapshots and resets. Core's calls to its lock and its counters are
 * wrapped, so that a test acts at each point where another thread could. */
#include "core/live/scopes.h"
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local void (*after_unlock)(void), (*before_counter_reset)(void);
static _Thread_local bool is_locked;
static _Thread_local unsigned counters_in_this_hold, most_counters_in_a_hold;

void __real_kt_core_lock(void), __real_kt_core_unlock(void);
uint64_t __real_kt_counter_read(struct kt_counter *counter);
void __real_kt_counter_reset(struct kt_counter *counter);

/* What the hook does sets off no hook. */
static void run_hook(void (**hook)(void))
{
    void (*run)(void) = *hook;
    *hook = NULL;
    if (run)
        run();
    *hook = run;
}

static void visit_counter(void)
{
    if (is_locked && ++counters_in_this_hold > most_counters_in_a_hold)
        most_counters_in_a_hold = counters_in_this_hold;
}

void __wrap_kt_core_lock(void)
{
    __real_kt_core_lock();
    is_locked = true;
    counters_in_this_hold = 0;
}

void __wrap_kt_core_unlock(void)
{
    is_locked = false;
    __real_kt_core_unlock();
    run_hook(&after_unlock);
}

uint64_t __wrap_kt_counter_read(struct kt_counter *counter)
{
    visit_counter();
    return __real_kt_counter_read(counter);
}

void __wrap_kt_counter_reset(struct kt_counter *counter)
{
    visit_counter();
    run_hook(&before_counter_reset);
    __real_kt_counter_reset(counter);
}

static _Thread_local uint64_t random_state;

static uint32_t below(uint32_t limit)
{
    return (uint32_t)(next_fraction(&random_state) * limit);
}

/* Names with no digits, which are never taken for numbered ones. */
static const char *name_of(uint32_t number)
{
    static _Thread_local char name[4];
    snprintf(name, sizeof name, "k%c%c", 'g' + number / 20 % 20, 'g' + number % 20);
    return name;
}

/* At first most of these make a row of some kind. */
static void launch_anything(void)
{
    uint32_t device = kt_device_get(below(8), &(struct kt_device){KT_API_CUDA, "test"});
    struct kt_kernel *kernel = kt_kernel_get(
        &(struct kt_kernel_key){KT_API_CUDA, KT_KIND_KERNEL, device, name_of(below(20))});
    struct kt_shape *shape = kt_shape_get(kernel, &(struct kt_dims){{1 + below(3), 1, 1}});
    struct kt_shape *variant = kt_shape_variant(shape, below(3));
    struct kt_site site = {kt_scope_get(kt_scope_get(0, name_of(below(40))), name_of(below(40))),
                           kt_stack_frame_get(0, 1 + below(1000))};

    kt_budget_draw(kt_shape_sampler(shape), 1);
    struct kt_ticket ticket = launch_at(variant ? variant : shape, site, 0);
    if (below(4))
        kt_record_reading(ticket, &(struct kt_reading){1 + below(9999), 1, .start_ns = clock_ns});
}

static uint64_t checked_calls(const struct kt_profile *profile)
{
    uint64_t calls = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        assert_parts_add_up(row);
        ck_assert_uint_lt(row->device, profile->device_count);
        for (const struct kt_site_row *at = row->sites; at < row->sites + row->site_count; at++)
            if ((at->site.scope && at->site.scope >= profile->scopes.count) ||
                (at->site.stack && at->site.stack >= profile->stacks.count))
                ck_abort_msg("a site of %s names a node that is missing", row->name);
        calls += row->stats.calls;
    }
    for (size_t i = 0; i < profile->event_count; i++)
        if (profile->events[i].kernel >= profile->kernel_count)
            ck_abort_msg("an event names a kernel that is missing");
    return calls;
}

static uint64_t launches;

static void launch_now_and_then(void)
{
    if (below(4) == 0) {
        launch_anything();
        launches++;
    }
}

START_TEST(a_snapshot_adds_up_wherever_launches_come_into_it)
{
    setenv("KTRACE_TIMELINE", "100000", 1);
    random_state = 1;
    for (; launches < 5; launches++)
        launch_anything();

    while (launches < 5000) {
        uint64_t before = launches;
        after_unlock = launch_now_and_then;
        const struct kt_profile *profile = snapshot();
        after_unlock = NULL;
        uint64_t calls = checked_calls(profile);
        ck_assert(calls >= before && calls <= launches);
    }
    ck_assert_uint_eq(checked_calls(snapshot()), launches);
}
END_TEST

START_TEST(the_core_lock_is_not_held_while_tables_are_walked)
{
    for (int i = 0; i < 2000; i++)
        launch_anything();
    snapshot();
    kt_session_reset();
    /* The counters of launches, of their expected time and of waits. */
    ck_assert_uint_le(most_counters_in_a_hold, 5);
}
END_TEST

static struct kt_shape *raced;
static struct kt_ticket in_flight[64];
static size_t in_flight_count;

static void count_a_call(void)
{
    ck_assert_uint_lt(in_flight_count, KT_LENGTH(in_flight));
    in_flight[in_flight_count++] = kt_record_calls(&raced->plain, 1);
}

START_TEST(a_call_during_a_reset_is_forgotten_with_its_reading)
{
    launch("before", 1);
    raced = launch("a", 1).cell->shape;
    launch("after", 1);
    before_counter_reset = count_a_call;
    kt_session_reset();
    before_counter_reset = NULL;

    launch("a", 7);
    for (size_t i = 0; i < in_flight_count; i++)
        kt_record_reading(in_flight[i], &(struct kt_reading){1000, 1});
    const struct kt_stats *stats = &row_named(snapshot(), "a")->stats;
    ck_assert_uint_ge(in_flight_count, 3);
    ck_assert(stats->calls == 1 && stats->timed == 1 && stats->total_ns == 7);
}
END_TEST

static atomic_int running_threads;

static void *launch_many(void *seed)
{
    random_state = (uintptr_t)seed;
    for (int i = 0; i < 20000; i++)
        launch_anything();
    running_threads--;
    return NULL;
}

static void *reset_while_they_run(void *unused)
{
    while (running_threads) {
        kt_session_reset();
        nanosleep(&(struct timespec){.tv_nsec = KT_MILLISECOND}, NULL);
    }
    return unused;
}

START_TEST(threads_may_launch_reset_and_take_snapshots_at_once)
{
    pthread_t threads[3];

    setenv("KTRACE_TIMELINE", "1000", 1);
    running_threads = 2;
    for (uintptr_t i = 0; i < KT_LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, i ? launch_many : reset_while_they_run, (void *)i);
    while (running_threads)
        checked_calls(snapshot());
    for (size_t i = 0; i < KT_LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_le(checked_calls(snapshot()), 40000);
}
END_TEST

int main(void)
{
    return run_tests("races",
                     (const TTest *[]){a_snapshot_adds_up_wherever_launches_come_into_it,
                                       the_core_lock_is_not_held_while_tables_are_walked,
                                       a_call_during_a_reset_is_forgotten_with_its_reading,
                                       threads_may_launch_reset_and_take_snapshots_at_once, NULL});
}
