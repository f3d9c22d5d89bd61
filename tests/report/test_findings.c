/* What a report says slows its run. Each run here has 100 steps of 50 ms. */
#include "report/analysis/findings.h"
#include "sample.h"

#define UPLOAD(pageable) ((struct kt_route){KT_HOST_TO_DEVICE, pageable})

static struct kt_profile profile;
static struct kt_findings found;

static void set_up(void)
{
    profile = sample_empty();
}

static void tear_down(void)
{
    kt_profile_free(&profile);
}

static void run_with_kernels(uint64_t ms_per_step)
{
    sample_add(&profile, (struct sample_calls){"gemm", 100000, 10, ms_per_step * 1000});
    sample_steps(&profile, 100, 50e6);
}

static void idle(enum kt_idle_cause cause, char *where, double ms_per_step)
{
    sample_idle(&profile, (struct kt_idle){cause, where, NULL, ms_per_step * 1e8});
}

static struct kt_kernel_row *copy_in_scope(struct kt_route route, uint64_t bytes, uint64_t ns)
{
    struct kt_kernel_row *row = sample_copy(&profile, "copy", route, 100, bytes, ns);
    row->sites->site.scope = sample_node(&profile.scopes, 0, "data");
    return row;
}

static const char *causes(void)
{
    static char text[100];
    char *end = text;

    found = kt_findings_of(&profile);
    *end = '\0';
    for (size_t i = 0; i < found.count; i++)
        end += sprintf(end, "%s%s %.1f", i ? ", " : "", found.items[i].cause,
                       found.items[i].cost_ns / 1e6);
    return text;
}

START_TEST(a_busy_gpu_with_one_wait_and_pinned_copies_is_healthy)
{
    copy_in_scope(UPLOAD(false), 64 << 20, 1300000);
    sample_copy(&profile, "loss", (struct kt_route){KT_DEVICE_TO_HOST, true}, 100, 4, 2000)
        ->launch_ns = 3e9;
    run_with_kernels(43);
    idle(KT_IDLE_SYNC, "train.py:50", 1.5);
    idle(KT_IDLE_LAUNCH, "train.py:44", 2);
    idle(KT_IDLE_HOST, "train.py:42", 1);
    idle(KT_IDLE_KTRACE, NULL, 1.2);
    ck_assert_str_eq(causes(), "");
    ck_assert(!kt_profile_launch_bound(&profile));
    ck_assert_has(written(&profile, ".json", NULL), "\"findings\":[]");
}
END_TEST

START_TEST(a_sleeping_loader_is_named_with_its_cost_and_place)
{
    run_with_kernels(20);
    idle(KT_IDLE_HOST, "train.py:25", 29);
    idle(KT_IDLE_HOST, "train.py:60", 1);
    ck_assert_str_eq(causes(), "host 30.0");
    ck_assert_str_eq(found.items->where, "train.py:25");
    ck_assert_has(found.items->sentence,
                  "idle for 30.0 ms per step (60.0%) while the host is "
                  "loading data, computing or sleeping, at train.py:25; load");
}
END_TEST

static const struct {
    double pauses;
    const char *ending;
} pausing_runs[] = {
    {1, "at train.py:70, in 1 pause of 3.00 s over 100 steps; do that work less often"},
    {12, "at train.py:70, in 12 pauses of 250 ms over 100 steps; load and prepare"},
    {100, "at train.py:70; load and prepare"},
};

START_TEST(a_pause_that_most_steps_lack_is_told_as_such)
{
    run_with_kernels(20);
    sample_idle(&profile,
                (struct kt_idle){KT_IDLE_HOST, "train.py:70", NULL, 3e9, pausing_runs[_i].pauses});
    ck_assert_str_eq(causes(), "host 30.0");
    ck_assert_has(found.items->sentence, pausing_runs[_i].ending);
}
END_TEST

START_TEST(a_step_of_under_five_launches_is_not_told_to_fuse_them)
{
    run_with_kernels(10);
    idle(KT_IDLE_LAUNCH, "a.py:1", 40);
    profile.steps.launches = 4;
    ck_assert_str_eq(causes(), "launch 40.0");
    ck_assert_has(found.items->sentence,
                  "4 launches of 2.50 ms on average, at a.py:1; give each launch more work");
    profile.steps.launches = 5;
    ck_assert_str_eq(causes(), "launch 40.0");
    ck_assert_has(found.items->sentence, "at a.py:1; fuse kernels");
}
END_TEST

START_TEST(a_cause_spread_over_places_says_how_much_is_at_each)
{
    run_with_kernels(10);
    idle(KT_IDLE_LAUNCH, "a.py:1", 20);
    idle(KT_IDLE_LAUNCH, "b.py:2", 15);
    idle(KT_IDLE_LAUNCH, NULL, 5);
    ck_assert_str_eq(causes(), "launch 40.0");
    ck_assert_has(
        found.items->sentence,
        "1,000 launches of 10.0 us on average, 20.0 ms of it at a.py:1 and 15.0 ms at b.py:2;");
    ck_assert(kt_profile_launch_bound(&profile));
}
END_TEST

START_TEST(the_five_largest_are_told_largest_first)
{
    copy_in_scope(UPLOAD(true), 16 << 20, 2000000);
    sample_copy(&profile, "pinned", UPLOAD(false), 100, 600 << 20, 12000000);
    run_with_kernels(4);
    idle(KT_IDLE_LAUNCH, NULL, 6);
    idle(KT_IDLE_HOST, NULL, 8);
    idle(KT_IDLE_SYNC, NULL, 13);
    sample_idle(&profile, (struct kt_idle){KT_IDLE_DRIVER, "step", "cuMemAlloc", 5e8});
    profile.steps.waits = 12;
    ck_assert_str_eq(causes(), "sync 13.0, copy 12.0, host 8.0, launch 6.0, driver 5.0");
    ck_assert_has(found.items[0].sentence, "after the program's 12 waits for it; read results");
    ck_assert_has(found.items[4].sentence, "while the host is in cuMemAlloc, at step; allocate");
}
END_TEST

/* The GPU's part of the 8 ms in which the host blocks in the call, and the idle time with it. */
static const struct {
    uint64_t gpu_ns;
    struct kt_idle idle;
} pageable_runs[] = {
    {8000000, {KT_IDLE_SYNC, "train.py:50", NULL, 1e8}},
    {2000000, {KT_IDLE_HOST, "data", NULL, 6e8}},
    {2000000, {KT_IDLE_SYNC, "data", NULL, 6e8}},
    {2000000, {KT_IDLE_DRIVER, "data", "cuMemcpyHtoDAsync", 6e8}},
    {0, {KT_IDLE_HOST, "data", NULL, 8e8}},
};

START_TEST(pageable_copies_are_told_once_however_their_time_was_seen)
{
    copy_in_scope(UPLOAD(true), 64 << 20, pageable_runs[_i].gpu_ns)->launch_ns = 8e8;
    run_with_kernels(41);
    sample_idle(&profile, pageable_runs[_i].idle);
    ck_assert_str_eq(causes(), "pageable 8.0");
    ck_assert_has(found.items->sentence,
                  "take 8.00 ms per step (16.0%) to move 64.0 MiB, at data; pin");
}
END_TEST

START_TEST(a_loader_in_the_copy_s_scope_keeps_its_own_time)
{
    copy_in_scope(UPLOAD(true), 64 << 20, 8000000)->launch_ns = 8e8;
    run_with_kernels(12);
    idle(KT_IDLE_HOST, "data", 30);
    ck_assert_str_eq(causes(), "host 30.0, pageable 8.0");
}
END_TEST

START_TEST(copies_that_kernels_hide_cost_nothing)
{
    copy_in_scope(UPLOAD(_i), 600 << 20, 20000000);
    run_with_kernels(50);
    ck_assert_str_eq(causes(), "");
}
END_TEST

START_TEST(with_no_steps_the_cost_is_of_the_run_and_a_short_run_has_none)
{
    sample_add(&profile, (struct sample_calls){"k", 50, 50, 1000000});
    profile.activity.wall_ns = profile.activity.busy_ns = 3e8;
    idle(KT_IDLE_HOST, "main", 2.5);
    ck_assert_str_eq(causes(), "");

    profile.activity.wall_ns += 2e9;
    profile.activity.idle->total_ns += 2e9;
    ck_assert_str_eq(causes(), "host 2250.0");
    ck_assert(!found.per_step);
    ck_assert_has(found.items->sentence, "2.25 s of the run");
}
END_TEST

START_TEST(a_report_with_no_activity_is_judged_by_its_totals)
{
    sample_add(&profile, (struct sample_calls){"k", 100000, 50, 3000});
    profile.host = (struct kt_host){.wall_ns = 1e9, .launching_wall_ns = 9e8, 3e8};
    ck_assert_str_eq(causes(), "launch 600.0");
    ck_assert_has(found.items->sentence, "about 600 ms of the run");

    profile.activity.wall_ns = profile.activity.busy_ns = 1e9;
    ck_assert_str_eq(causes(), "");
    ck_assert(!kt_profile_launch_bound(&profile));
}
END_TEST

START_TEST(a_long_place_is_cut_between_characters_and_leaves_the_advice)
{
    char where[3001], *end = where;
    while (end < where + 3000)
        end = stpcpy(end, "核");
    run_with_kernels(20);
    idle(KT_IDLE_HOST, where, 30);
    causes();
    ck_assert_has(found.items->sentence, "核...; load and prepare");
    ck_assert_str_eq(found.items->where, where);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_busy_gpu_with_one_wait_and_pinned_copies_is_healthy);
    tcase_add_test(tests, a_sleeping_loader_is_named_with_its_cost_and_place);
    tcase_add_loop_test(tests, a_pause_that_most_steps_lack_is_told_as_such, 0,
                        KT_LENGTH(pausing_runs));
    tcase_add_test(tests, a_step_of_under_five_launches_is_not_told_to_fuse_them);
    tcase_add_test(tests, a_cause_spread_over_places_says_how_much_is_at_each);
    tcase_add_test(tests, the_five_largest_are_told_largest_first);
    tcase_add_loop_test(tests, pageable_copies_are_told_once_however_their_time_was_seen, 0,
                        KT_LENGTH(pageable_runs));
    tcase_add_test(tests, a_loader_in_the_copy_s_scope_keeps_its_own_time);
    tcase_add_loop_test(tests, copies_that_kernels_hide_cost_nothing, 0, 2);
    tcase_add_test(tests, with_no_steps_the_cost_is_of_the_run_and_a_short_run_has_none);
    tcase_add_test(tests, a_report_with_no_activity_is_judged_by_its_totals);
    tcase_add_test(tests, a_long_place_is_cut_between_characters_and_leaves_the_advice);
}
