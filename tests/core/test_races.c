/* Launches in the middle of snapshots and resets. Core's calls to its lock, its counters and
 * kt_copy_begin() are wrapped, so that a test acts at each point where another thread could. */
#include "core/live/changes.h"
#include "core/live/scopes.h"
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local void (*between_steps)(void), (*during_copy)(void);
static _Thread_local void (*before_counter_reset)(void);
static _Thread_local bool is_locked;
static _Thread_local unsigned times_locked, counters_with_lock;

void __real_kt_core_lock(void), __real_kt_core_unlock(void);
void __real_kt_copy_begin(const struct kt_kernel *kernel), __real_kt_copy_end(void);
uint64_t __real_kt_counter_read(struct kt_counter *counter);
void __real_kt_counter_reset(struct kt_counter *counter);

/* What the hook does sets off no hook. */
static void run_hook(void (*hook)(void))
{
    static _Thread_local bool running;
    if (!hook || running)
        return;
    running = true;
    hook();
    running = false;
}

void __wrap_kt_core_lock(void)
{
    __real_kt_core_lock();
    is_locked = true;
    times_locked++;
}

void __wrap_kt_core_unlock(void)
{
    is_locked = false;
    __real_kt_core_unlock();
    run_hook(between_steps);
}

void __wrap_kt_copy_begin(const struct kt_kernel *kernel)
{
    __real_kt_copy_begin(kernel);
    run_hook(during_copy);
}

void __wrap_kt_copy_end(void)
{
    __real_kt_copy_end();
    run_hook(between_steps);
}

uint64_t __wrap_kt_counter_read(struct kt_counter *counter)
{
    counters_with_lock += is_locked;
    return __real_kt_counter_read(counter);
}

void __wrap_kt_counter_reset(struct kt_counter *counter)
{
    counters_with_lock += is_locked;
    run_hook(before_counter_reset);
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
    if (below(8) == 0) {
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
        between_steps = during_copy = launch_now_and_then;
        const struct kt_profile *profile = snapshot();
        between_steps = during_copy = NULL;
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
    times_locked = counters_with_lock = 0;
    snapshot();
    kt_session_reset();
    /* The tables have thousands of rows, each with a counter. */
    ck_assert_uint_le(times_locked, 16);
    ck_assert_uint_le(counters_with_lock, 16);
}
END_TEST

static void record_each_kind_of_change(void)
{
    during_copy = NULL;
    struct kt_site site = {.level = KT_LEVEL_WHOLE};
    kt_record_work(launch_at(shape_of("a", 1), site, 20), &(struct kt_work){.flops = 3});
    kt_record_lost(launch("a", 0));
    launch("a", 30);
}

/* The copy is this thread's own, so a launch that waited for it would hang. */
START_TEST(changes_to_the_kernel_being_copied_do_not_wait_and_are_not_lost)
{
    launch("a", 10);
    during_copy = record_each_kind_of_change;
    ck_assert_uint_eq(snapshot()->kernels->stats.timed, 1);

    const struct kt_kernel_row *row = snapshot()->kernels;
    ck_assert(row->stats.calls == 4 && row->stats.timed == 3 && row->stats.lost == 1);
    ck_assert(row->stats.last_ns == 30 && row->sites[1].work.flops == 3);

    during_copy = record_each_kind_of_change;
    snapshot();
    kt_session_reset();
    launch("a", 5);
    ck_assert(snapshot()->kernels->stats.timed == 1 && kt_profile_gpu_ns(snapshot()) == 5);
}
END_TEST

static pthread_t flooder;
static atomic_int flooded;

static void *flood(void *unused)
{
    for (; flooded < 3 * KT_MAX_DEFERRED_CHANGES; flooded++)
        launch("a", 2 + flooded);
    return unused;
}

static void fill_the_queue(void)
{
    during_copy = NULL;
    pthread_create(&flooder, NULL, flood, NULL);
    while (flooded < KT_MAX_DEFERRED_CHANGES)
        sched_yield();
}

START_TEST(more_changes_than_can_be_put_off_are_all_kept)
{
    const uint64_t calls = 1 + 3 * KT_MAX_DEFERRED_CHANGES;

    launch("a", 1);
    during_copy = fill_the_queue;
    checked_calls(snapshot());
    pthread_join(flooder, NULL);
    const struct kt_stats *stats = &snapshot()->kernels->stats;
    ck_assert(stats->calls == calls && stats->timed == calls && stats->last_ns == calls);
    ck_assert_double_eq(stats->total_ns, (double)calls * (double)(calls + 1) / 2);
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
    return run_tests(
        "races", (const TTest *[]){a_snapshot_adds_up_wherever_launches_come_into_it,
                                   the_core_lock_is_not_held_while_tables_are_walked,
                                   changes_to_the_kernel_being_copied_do_not_wait_and_are_not_lost,
                                   more_changes_than_can_be_put_off_are_all_kept,
                                   a_call_during_a_reset_is_forgotten_with_its_reading,
                                   threads_may_launch_reset_and_take_snapshots_at_once, NULL});
}
