/* Where steps come from, and which of them are measured. */
#include "core/live/scopes.h"
#include "program.h"

#include <stdio.h>
#include <stdlib.h>

static void forward(int layers)
{
    run("embed", 10 * US);
    for (int layer = 0; layer < layers; layer++) {
        run("attention", 50 * US);
        run("matrix", 30 * US);
        run("matrix", 30 * US);
    }
    run("head", 20 * US);
}

static void enter(const char *format, int number)
{
    char name[64];
    snprintf(name, sizeof name, format, number);
    kt_scope_enter(kt_scope_get(0, name));
}

static const struct kt_profile *assert_steps(enum kt_step_source source, uint64_t count)
{
    const struct kt_profile *profile = snapshot();
    assert_adds_up(profile);
    ck_assert_int_eq(profile->steps.source, source);
    ck_assert_uint_le(profile->steps.count, count);
    ck_assert_uint_ge(profile->steps.count + (source == KT_STEPS_PERIOD), count);
    return profile;
}

static double calls_per_step(const struct kt_profile *profile, const char *name)
{
    return (double)row_named(profile, name)->in_steps.calls / (double)profile->steps.measured;
}

START_TEST(a_step_is_the_whole_network_and_not_a_layer)
{
    static const int depths[] = {1, 2, 24, 126, 500};

    for (size_t i = 0; i < 2 * KT_LENGTH(depths); i++) {
        int layers = depths[i / 2];
        kt_session_reset();
        for (int step = 0; step < 12; step++) {
            forward(layers);
            if (i % 2)
                synchronize();
        }
        synchronize();
        const struct kt_profile *profile = assert_steps(KT_STEPS_PERIOD, 12);
        ck_assert_double_eq(calls_per_step(profile, "matrix"), 2 * layers);
        ck_assert_double_eq(profile->steps.gpu_ns, (30 + 110 * layers) * US);
        ck_assert_double_eq(profile->steps.launches, 2 + 3 * layers);
    }
}

START_TEST(a_wait_ends_a_step_that_repeats_within_itself)
{
    for (int step = 0; step < 50; step++) {
        for (int twice = 0; twice < 2; twice++) {
            run("a", 100 * US);
            run("b", 100 * US);
        }
        synchronize();
    }
    ck_assert_double_eq(assert_steps(KT_STEPS_PERIOD, 50)->steps.waits, 1);
}

START_TEST(logging_every_tenth_step_does_not_make_that_the_step)
{
    for (int step = 0; step < 100; step++) {
        forward(80);
        if (step % 10 == 9) {
            run("loss", 2 * US);
            synchronize();
        }
    }
    assert_steps(KT_STEPS_PERIOD, 100);
}

static void train(int steps)
{
    for (int step = 0; step < steps; step++) {
        forward(10);
        for (int layer = 0; layer < 20; layer++)
            run("gradient", 100 * US);
        run("adam", 200 * US);
        synchronize();
    }
}

static void evaluate(int batches)
{
    for (int batch = 0; batch < batches; batch++) {
        forward(10);
        synchronize();
    }
}

static const struct kt_profile *assert_steps_are_training(uint64_t count)
{
    const struct kt_profile *profile = snapshot();
    assert_adds_up(profile);
    ck_assert_double_eq_tol((double)profile->steps.count, (double)count, 2.5);
    ck_assert_double_eq(calls_per_step(profile, "adam"), 1);
    return profile;
}

START_TEST(an_evaluation_is_in_the_step_that_it_interrupts)
{
    static const int batches[] = {1, 2, 5, 20};

    for (size_t i = 0; i < KT_LENGTH(batches); i++) {
        kt_session_reset();
        for (int round = 0; round < 10; round++) {
            train(10);
            evaluate(batches[i]);
        }
        const struct kt_profile *profile = assert_steps_are_training(100);
        ck_assert_uint_ge(profile->steps.measured, 90);
        ck_assert_double_eq_tol(calls_per_step(profile, "head"), 1 + batches[i] / 10.0, 0.2);
    }
}

START_TEST(an_evaluation_after_training_is_in_no_step)
{
    train(100);
    evaluate(200);
    const struct kt_profile *profile = assert_steps_are_training(100);
    ck_assert_uint_ge(profile->steps.measured, 90);
    ck_assert_double_eq(profile->steps.gpu_ns, 3330 * US);
}

START_TEST(an_evaluation_before_training_is_start_up)
{
    evaluate(30);
    train(100);
    ck_assert_double_eq(assert_steps_are_training(100)->steps.gpu_ns, 3330 * US);
}

START_TEST(the_loop_that_takes_far_longer_is_the_step)
{
    train(10);
    evaluate(200);
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq_tol((double)profile->steps.count, 200, 2.5);
    ck_assert_double_eq(profile->steps.gpu_ns, 1130 * US);
}

START_TEST(loading_and_tuning_are_start_up)
{
    for (int weight = 0; weight < 200; weight++)
        run("fill", 5 * US);
    for (int config = 0; config < 20; config++) {
        char name[16];
        snprintf(name, sizeof name, "config %d", config);
        host_works(300 * MS);
        for (int trial = 0; trial < 30; trial++) {
            run("flush", 50 * US);
            run(name, 50 * US);
        }
        synchronize();
    }
    for (int step = 0; step < 40; step++) {
        forward(10);
        synchronize();
    }
    const struct kt_profile *profile = assert_steps(KT_STEPS_PERIOD, 40);
    ck_assert_double_gt(profile->activity.start_up_ns, 6000 * MS);
    ck_assert_double_lt(profile->steps.wall_ns, 1.2 * MS);
    ck_assert_double_eq(calls_per_step(profile, "flush"), 0);
}

START_TEST(slow_first_steps_are_counted_but_not_measured)
{
    for (int step = 0; step < 20; step++) {
        host_works(step < 5 ? 100 * MS : 0);
        forward(4);
        synchronize();
    }
    const struct kt_profile *profile = assert_steps(KT_STEPS_PERIOD, 20);
    ck_assert_double_lt(profile->steps.wall_ns, 0.5 * MS);
    ck_assert_uint_ge(profile->steps.measured, 13);
}

START_TEST(a_loop_before_irregular_work_gives_no_steps)
{
    uint64_t seed = 3;
    for (int weight = 0; weight < 100; weight++)
        run("fill", 100 * US);
    for (int request = 0; request < 300; request++) {
        forward(1 + (int)(next_fraction(&seed) * 30));
        synchronize();
    }
    const struct kt_profile *profile = assert_steps(KT_STEPS_NONE, 0);
    ck_assert_uint_eq(row_named(profile, "fill")->in_steps.calls, 0);
}

START_TEST(frames_outrank_scopes_and_the_period)
{
    for (int frame = 0; frame < 9; frame++) {
        for (int pass = 0; pass < 5; pass++) {
            enter("step %d", 5 * frame + pass);
            forward(2);
        }
        synchronize();
        kt_record_frame();
    }
    ck_assert_double_eq(calls_per_step(assert_steps(KT_STEPS_FRAME, 9), "head"), 5);
}

START_TEST(numbered_scopes_mark_steps_that_differ)
{
    for (int step = 0; step < 3; step++) {
        enter("warm-up step %d", step);
        forward(1);
    }
    for (int step = 0; step < 200; step++) {
        enter("ProfilerStep#%d", step);
        forward(1 + step % 7);
        synchronize();
    }
    const struct kt_profile *profile = assert_steps(KT_STEPS_SCOPE, 200);
    ck_assert_str_eq(profile->steps.marker, "ProfilerStep#N");
    ck_assert_double_eq(calls_per_step(profile, "head"), 1);
}

START_TEST(other_numbered_scopes_mark_nothing)
{
    for (int step = 0; step < 20; step++) {
        for (int i = 0; i < 3; i++) {
            enter("layer %d", i);
            enter("rewriter %d", 3 * step + i);
            enter("batch_size=%d", i);
            enter("batch %d", 32);
        }
        forward(3);
        synchronize();
    }
    assert_steps(KT_STEPS_PERIOD, 20);
}

static void accumulate_gradients(void)
{
    for (int step = 0; step < 15; step++) {
        enter("update", 0);
        for (int part = 0; part < 4; part++) {
            forward(80);
            synchronize();
            kt_record_frame();
        }
        run("adam", 10 * US);
    }
    synchronize();
}

START_TEST(the_setting_names_a_kernel)
{
    setenv("KTRACE_STEP", "^ad", 1);
    accumulate_gradients();
    const struct kt_profile *profile = assert_steps(KT_STEPS_SETTING, 15);
    ck_assert_str_eq(profile->steps.marker, "adam");
    ck_assert_double_eq(calls_per_step(profile, "head"), 4);
}

START_TEST(the_setting_names_a_scope)
{
    setenv("KTRACE_STEP", "update", 1);
    accumulate_gradients();
    const struct kt_profile *profile = assert_steps(KT_STEPS_SETTING, 15);
    ck_assert_str_eq(profile->steps.marker, "update");
    ck_assert_double_eq(calls_per_step(profile, "head"), 4);
}

static void rename_adam(struct kt_profile *profile)
{
    struct kt_kernel_row *row = (struct kt_kernel_row *)row_named(profile, "adam");
    free(row->name);
    ck_assert(kt_copy_text(&row->name, "optimizer::step"));
}

START_TEST(the_setting_may_match_only_the_name_in_the_report)
{
    static struct kt_source source = {.describe = rename_adam};
    setenv("KTRACE_STEP", "optimizer::step", 1);
    kt_session_add_source(&source);
    accumulate_gradients();
    ck_assert_double_eq_tol(calls_per_step(assert_steps(KT_STEPS_SETTING, 15), "head"), 4, 0.3);
}

START_TEST(a_setting_that_matches_nothing_has_a_note)
{
    setenv("KTRACE_STEP", "sgd", 1);
    accumulate_gradients();
    ck_assert_ptr_nonnull(note_of(assert_steps(KT_STEPS_FRAME, 60), "step-not-found"));
}

START_TEST(one_chosen_step_is_the_whole_run)
{
    setenv("KTRACE_STEP", "head", 1);
    forward(2);
    synchronize();
    ck_assert_double_eq(assert_steps(KT_STEPS_SETTING, 1)->steps.gpu_ns, 250 * US);
}

int main(void)
{
    return run_tests("steps", (const TTest *[]){
                                  a_step_is_the_whole_network_and_not_a_layer,
                                  a_wait_ends_a_step_that_repeats_within_itself,
                                  logging_every_tenth_step_does_not_make_that_the_step,
                                  an_evaluation_is_in_the_step_that_it_interrupts,
                                  an_evaluation_after_training_is_in_no_step,
                                  an_evaluation_before_training_is_start_up,
                                  the_loop_that_takes_far_longer_is_the_step,
                                  loading_and_tuning_are_start_up,
                                  slow_first_steps_are_counted_but_not_measured,
                                  a_loop_before_irregular_work_gives_no_steps,
                                  frames_outrank_scopes_and_the_period,
                                  numbered_scopes_mark_steps_that_differ,
                                  other_numbered_scopes_mark_nothing,
                                  the_setting_names_a_kernel,
                                  the_setting_names_a_scope,
                                  the_setting_may_match_only_the_name_in_the_report,
                                  a_setting_that_matches_nothing_has_a_note,
                                  one_chosen_step_is_the_whole_run,
                                  NULL,
                              });
}
