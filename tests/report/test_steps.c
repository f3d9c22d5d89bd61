/* Steps of stored reports, and the steps and the straggler of a merge. */
#include "report/analysis/stored_steps.h"
#include "report/analysis/straggler.h"
#include "report/units.h"
#include "sample.h"

static struct kt_profile profile;

static void set_up(void)
{
    profile = sample_empty();
    profile.host.wall_ns = 1e9;
}

static void tear_down(void)
{
    kt_profile_free(&profile);
}

static struct kt_kernel_row *add(const char *name, uint64_t calls, uint64_t ns, uint32_t scope)
{
    return sample_add(&profile, (struct sample_calls){name, calls, 1, ns, .site = {scope}});
}

/* Each kernel takes 1 us. */
static const struct {
    uint64_t steps, gpu_us, calls[14];
} counted[] = {
    {50, 4, {50, 150}},
    {100, 50, {2400, 2400, 100, 100}},            /* Layers, inside steps. */
    {100, 32, {100, 100, 3000, 137, 212, 61, 1}}, /* Set-up and tuning. */
    {100, 5, {101, 100, 300}},                    /* One call ahead of the loop. */
    {127, 50, {127, 127, 3048, 3072, 24}},        /* A prompt, then its tokens. */
    {0, 0, {1000}},
    {0, 0, {200, 300}},
    {0, 0, {4, 4, 8}},
    {0, 0, {97, 211, 350, 1013}},
    {0, 0, {100, 100, 370, 630}}, /* Most of the work differs from step to step. */
    {0, 0, {1200, 1200, 100}},    /* An outer loop, or set-up? */
};

START_TEST(steps_are_derived_only_where_the_counts_show_them_clearly)
{
    for (const uint64_t *calls = counted[_i].calls; *calls; calls++)
        add(kt_figure("k%td", calls - counted[_i].calls).text, *calls, 1000, 0);
    ck_assert(kt_derive_steps(&profile));
    ck_assert_uint_eq(profile.steps.count, counted[_i].steps);
    ck_assert_double_eq(profile.steps.gpu_ns, 1000 * (double)counted[_i].gpu_us);
    ck_assert_int_eq(profile.steps.source, counted[_i].steps ? KT_STEPS_COUNTS : KT_STEPS_NONE);
}
END_TEST

START_TEST(set_up_is_in_no_step_and_makes_the_wall_time_unknown)
{
    add("a", 100, 1000, 0);
    add("b", 200, 1000, 0);
    ck_assert(kt_derive_steps(&profile));
    ck_assert_double_eq(profile.steps.wall_ns, 1e7);

    profile.steps = (struct kt_steps){0};
    add("fill", 100, 1000, 0);
    sample_add(&profile, (struct sample_calls){"fill", 37, 1, 900, .dims = {{9, 1, 1}}});
    ck_assert(kt_derive_steps(&profile));
    ck_assert_uint_eq(sample_find(&profile, "fill")->in_steps.calls, 100);
    ck_assert_has(written(&profile, ".json", NULL),
                  "\"derived\":true,\"marker\":null,\"wall_ns\":null,\"gpu_ns\":4000,");
}
END_TEST

START_TEST(a_run_that_found_no_steps_gets_none_when_it_is_read)
{
    add("a", 100, 1000, 0);
    add("b", 200, 1000, 0);
    profile = stored(profile);
    ck_assert_uint_eq(profile.steps.count, 0);
}
END_TEST

START_TEST(frames_are_steps_whatever_ran_in_them)
{
    add("a", 77, 1000, 0);
    profile.frames.calls = 10;
    ck_assert(kt_derive_steps(&profile));
    ck_assert_int_eq(profile.steps.source, KT_STEPS_FRAME);
    ck_assert_double_eq(profile.steps.gpu_ns, 7700);
}
END_TEST

START_TEST(numbered_scopes_are_steps_unless_each_is_opened_again)
{
    uint32_t train = sample_node(&profile.scopes, 0, "train");

    add("a", 3, 1000, train);
    for (uint64_t step = 1; step <= 7; step++) {
        uint32_t scope = sample_node(&profile.scopes, train, kt_figure("step %d", (int)step).text);
        profile.scopes.nodes[scope].entries = 1 + (uint64_t)_i;
        add("a", step, 1000, sample_node(&profile.scopes, scope, "forward"));
    }
    ck_assert(kt_derive_steps(&profile));
    ck_assert_uint_eq(profile.steps.count, _i ? 0 : 7);
    ck_assert_double_eq(profile.steps.gpu_ns, _i ? 0 : 4000);
    ck_assert_pstr_eq(profile.steps.marker, _i ? NULL : "step N");
}
END_TEST

START_TEST(folded_layers_are_not_taken_for_steps)
{
    uint32_t layers = sample_node(&profile.scopes, 0, "layer N");

    profile.scopes.nodes[layers].folded = true;
    profile.scopes.nodes[layers].entries = 4800;
    add("gemm", 4800, 1000, layers);
    add("embed", 100, 1000, 0);
    add("loss", 100, 1000, 0);
    ck_assert(kt_derive_steps(&profile));
    ck_assert_uint_eq(profile.steps.count, 100);
}
END_TEST

static void merge_into_profile(struct kt_profile *inputs, size_t count)
{
    kt_profile_free(&profile);
    profile = stored(merged(inputs, count));
}

START_TEST(a_merge_adds_up_steps_and_weighs_their_means)
{
    struct kt_profile inputs[] = {sample_training(), sample_empty(), sample_empty()};

    sample_add(&inputs[1], (struct sample_calls){"gemm", 1200, 0});
    sample_steps(&inputs[1], 300, 30e6);
    sample_idle(&inputs[1], (struct kt_idle){KT_IDLE_HOST, "train.py:41", NULL, 1e9});
    sample_add(&inputs[2], (struct sample_calls){"in the launcher", 1, 1, 1000});
    inputs[2].activity = (struct kt_activity){.wall_ns = 9e9, .busy_ns = 9e9};
    merge_into_profile(inputs, 3);

    ck_assert_uint_eq(profile.steps.count, 400);
    ck_assert_uint_eq(profile.ranks[1].steps, 300);
    ck_assert_double_eq(profile.steps.wall_ns, 35e6);
    ck_assert_double_eq(profile.activity.wall_ns, 14e9);
    ck_assert_double_eq(profile.activity.busy_ns, 14e9 - 3e9 - 99e6);
    ck_assert_double_eq(profile.activity.idle->total_ns, 3e9);
    ck_assert_double_eq(sample_find(&profile, "gemm")->in_steps.total_ns, 400 * 20e6);
}
END_TEST

START_TEST(a_merge_adds_up_operations_and_host_time)
{
    merge_into_profile((struct kt_profile[]){sample_training(), sample_training()}, 2);
    const struct kt_kernel_row *copy = sample_find(&profile, "copy to device");

    ck_assert_uint_eq(copy->amount, UINT64_C(200) * (64 << 20));
    ck_assert(copy->route.pageable && copy->route.direction == KT_HOST_TO_DEVICE);
    ck_assert_uint_eq(sample_find(&profile, "sky")->amount, 1400);
    ck_assert_double_eq(profile.scopes.nodes[1].host_ns, 10e9);
    ck_assert_uint_eq(profile.ranks->calls, 500);
}
END_TEST

START_TEST(a_merge_has_no_steps_when_much_of_its_work_is_in_none)
{
    merge_into_profile((struct kt_profile[]){sample_training(), sample_full()}, 2);
    ck_assert_uint_eq(profile.steps.count, 0);
    ck_assert_double_eq(profile.activity.wall_ns, 0);
    ck_assert_has(written(&profile, ".json", NULL), "merge-steps");
}
END_TEST

/* Milliseconds in collectives, in steps of 100 ms. The rest is computing, or 10 ms of it. */
static const struct {
    int rank_count, straggler;
    uint64_t ms[4];
    const char *sentence;
    bool has_no_steps, is_rerun;
} jobs[] = {
    {4,
     2,
     {40, 41, 5, 44},
     "wait for rank 2 on node1: it spends 5.00 ms per step in collectives, and they spend 41.0 "
     "ms."},
    {2, 1, {40, 5}, "it spends 500 ms in collectives", .has_no_steps = true},
    {4, 3, {40, 6, 42, 5}, "1 more is nearly as late."},
    {4, -1, {40, 41, 38, 44}},
    {4, -1, {5, 5, 6, 40}}, /* One rank that waits for all the others. */
    {2, -1, {2, 1}},
    {2, -1, {0, 0}},
    {2, -1, {40, 0}},
    {2, -1, {40, 5}, .is_rerun = true},
};

START_TEST(the_straggler_has_the_least_time_in_collectives)
{
    struct kt_profile ranks[4];

    for (int i = 0; i < jobs[_i].rank_count; i++) {
        ranks[i] = sample_empty();
        ranks[i].process.rank = jobs[_i].is_rerun ? 0 : i;
        ranks[i].host.wall_ns = 10e9;
        sample_add(&ranks[i], (struct sample_calls){"gemm", 100, 1, 10000000});
        if (jobs[_i].ms[i])
            sample_add(&ranks[i], (struct sample_calls){"ncclDevKernel_AllReduce_Sum_f32_RING_LL",
                                                        100, 1, jobs[_i].ms[i] * 1000000});
        if (!jobs[_i].has_no_steps)
            sample_steps(&ranks[i], 100, 100e6);
    }
    merge_into_profile(ranks, (size_t)jobs[_i].rank_count);

    struct kt_straggler straggler = kt_straggler_of(&profile);
    ck_assert_int_eq(straggler.found ? (int)straggler.rank : -1, jobs[_i].straggler);
    if (jobs[_i].sentence)
        ck_assert_has(written(&profile, ".json", NULL), jobs[_i].sentence);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, steps_are_derived_only_where_the_counts_show_them_clearly, 0,
                        KT_LENGTH(counted));
    tcase_add_test(tests, set_up_is_in_no_step_and_makes_the_wall_time_unknown);
    tcase_add_test(tests, a_run_that_found_no_steps_gets_none_when_it_is_read);
    tcase_add_test(tests, frames_are_steps_whatever_ran_in_them);
    tcase_add_loop_test(tests, numbered_scopes_are_steps_unless_each_is_opened_again, 0, 2);
    tcase_add_test(tests, folded_layers_are_not_taken_for_steps);
    tcase_add_test(tests, a_merge_adds_up_steps_and_weighs_their_means);
    tcase_add_test(tests, a_merge_adds_up_operations_and_host_time);
    tcase_add_test(tests, a_merge_has_no_steps_when_much_of_its_work_is_in_none);
    tcase_add_loop_test(tests, the_straggler_has_the_least_time_in_collectives, 0, KT_LENGTH(jobs));
}
