#include "report/merge/merge.h"
#include "sample.h"

static struct kt_profile sum;

static void tear_down(void)
{
    kt_profile_free(&sum);
}

static struct kt_profile rank_with(int64_t rank, struct sample_calls calls)
{
    struct kt_profile profile = sample_empty();
    profile.process.rank = rank;
    sample_add(&profile, calls);
    return profile;
}

static struct kt_profile rank_taking(int64_t rank, uint64_t ns)
{
    return rank_with(rank, (struct sample_calls){"k", 10, 10, ns});
}

static const char *note(const char *code)
{
    for (size_t i = 0; i < sum.note_count; i++)
        if (strcmp(sum.notes[i].code, code) == 0)
            return sum.notes[i].message;
    return NULL;
}

START_TEST(ranks_add_up_as_if_one_process_had_run_them)
{
    sum = merged((struct kt_profile[]){rank_taking(0, 100), rank_taking(1, 200)}, 2);
    const struct kt_stats *stats = &sum.kernels->stats;

    ck_assert_uint_eq(sum.kernel_count, 1);
    ck_assert_uint_eq(sum.kernels->shape_count, 1);
    ck_assert_uint_eq(stats->calls, 20);
    ck_assert_double_eq(stats->total_ns, 3000);
    ck_assert(stats->min_ns == 100 && stats->max_ns == 200);
    ck_assert(stats->first_ns == 100 && stats->last_ns == 200);
    ck_assert_double_eq(kt_stats_quantile_ns(stats, 0.5), 100);
    ck_assert_double_eq(kt_stats_quantile_ns(stats, 0.51), 200);
    ck_assert_double_eq_tol(kt_stats_stddev_ns(stats), 51.2989, 0.0001);
    ck_assert_uint_eq(sum.note_count, 0);
}
END_TEST

START_TEST(a_merge_of_stored_merges_equals_one_merge_of_all)
{
    struct kt_profile ranks[2][4];
    for (size_t i = 0; i < 8; i++)
        ranks[i / 4][i % 4] =
            rank_taking(10 + (int64_t)i % 4, (uint64_t[]){200, 100, 400, 300}[i % 4]);

    sum = merged(ranks[0], 4);
    char *flat = strdup(written(&sum, ".txt", NULL));
    kt_profile_free(&sum);
    sum = merged(
        (struct kt_profile[]){stored(merged(ranks[1], 2)), stored(merged(ranks[1] + 2, 2))}, 2);
    ck_assert_has(written(&sum, ".txt", NULL), flat);
    ck_assert_double_eq(sum.kernels->stats.total_ns, 10000);
    free(flat);

    const struct kt_spread *spread = &sum.kernels->spread;
    ck_assert_int_eq(sum.ranks[spread->slowest].rank, 12);
    ck_assert_int_eq(sum.ranks[spread->fastest].rank, 11);
    ck_assert_double_eq(sum.ranks[3].gpu_ns, 3000);
    ck_assert_has(written(&sum, ".txt", NULL),
                  "1      4  1.00 us  2.50 us  4.00 us     1.60x  rank 12  k\n");
}
END_TEST

START_TEST(gpus_of_one_model_share_a_row_and_other_models_do_not)
{
    struct kt_profile ranks[] = {rank_taking(0, 100), rank_taking(1, 150)};
    uint32_t other = sample_device(ranks, KT_API_CUDA, "Model B");
    uint32_t same = sample_device(ranks, KT_API_CUDA, "Model A");
    sample_add(ranks, (struct sample_calls){"k", 1, 1, 7, .device = other});
    sample_add(ranks, (struct sample_calls){"k", 10, 10, 100, .device = same});
    sum = merged(ranks, 2);

    ck_assert_uint_eq(sum.device_count, 2);
    ck_assert_uint_eq(sum.kernel_count, 2);
    ck_assert_double_eq(sum.kernels->stats.total_ns, 3500);
    ck_assert_double_eq(sum.kernels->spread.totals.weight, 2);
    ck_assert_double_eq(sum.kernels->spread.max_ns, 2000);
}
END_TEST

START_TEST(a_rank_that_never_timed_a_kernel_is_priced_by_the_others)
{
    struct kt_profile ranks[2];
    ranks[_i] = rank_with(0, (struct sample_calls){"k", 30});
    sample_add(&ranks[_i], (struct sample_calls){"k", 1, .dims = {{9}}});
    ranks[1 - _i] = rank_taking(1, 100);
    sample_add(&ranks[1 - _i], (struct sample_calls){"k", 10, 10, 300, .dims = {{2}}});
    sum = stored(merged(ranks, 2));
    const struct kt_kernel_row *kernel = sum.kernels;

    ck_assert_double_eq(kernel->stats.total_ns, 4000 + 30 * 100 + 200);
    ck_assert_double_eq(kernel->sites->total_ns, kernel->stats.total_ns);
    ck_assert(kt_stats_estimated(&kernel->stats) && kt_stats_margin_ns(&kernel->stats) > 0);
    ck_assert_double_eq(kernel->spread.min_ns, 4000);
    ck_assert_ptr_nonnull(note("merge-priced"));
}
END_TEST

START_TEST(a_kernel_that_no_rank_timed_stays_unknown)
{
    struct sample_calls calls = {"k", 30};
    sum = merged((struct kt_profile[]){rank_with(0, calls), rank_with(1, calls)}, 2);

    ck_assert_has(written(&sum, ".json", NULL),
                  "\"calls\":60,\"timed\":0,\"lost\":0,\"grouped\":0,\"total_ns\":null");
    ck_assert_ptr_null(note("merge-priced"));
}
END_TEST

START_TEST(scopes_and_stacks_pair_by_path_not_by_number)
{
    struct kt_profile ranks[] = {sample_empty(), sample_full()};
    sample_node(&ranks[0].stacks, 0, "unrelated");
    uint32_t step = sample_node(&ranks[0].scopes, 0, "step");
    sample_add(ranks,
               (struct sample_calls){"gemm", 1, 1, 5,
                                     .site = {sample_node(&ranks[0].scopes, step, "backward")}});
    sum = merged(ranks, 2);

    ck_assert_has(written(&sum, ".folded", NULL),
                  "step;backward;gemm 100000005\nstep;forward;main;run_layer;gemm 200000000\n");
}
END_TEST

START_TEST(what_a_merge_drops_or_repeats_is_noted)
{
    struct kt_profile ranks[] = {sample_full(), sample_full()};
    ranks[1].process.finished = false;
    ranks[1].process.program[0] = 'b';
    sum = merged(ranks, 2);

    ck_assert_str_eq(note("estimated"), "Some totals are estimates. (First seen in pid 4242.)");
    ck_assert(note("merge-timeline") && note("merge-repeated") && sum.note_count == 3);
    ck_assert(!sum.process.finished && !sum.process.program && sum.process.host);
    ck_assert_uint_eq(sum.frames.calls, 20);
    ck_assert_double_eq(sum.host.wait_ns, 4e7);
}
END_TEST

START_TEST(endless_shapes_go_to_one_row_and_still_add_up)
{
    static struct kt_profile ranks[300];
    for (uint32_t i = 0; i < KT_LENGTH(ranks); i++)
        ranks[i] = rank_with(i, (struct sample_calls){"k", 1, 1, 1000 + i, .dims = {{i + 1}}});
    sum = stored(merged(ranks, KT_LENGTH(ranks)));

    ck_assert_uint_eq(sum.kernels->shape_count, 257);
    ck_assert_double_eq(sum.kernels->stats.total_ns, 344850);
    ck_assert_ptr_nonnull(note("merge-shape-limit"));
    ck_assert_has(written(&sum, ".txt", NULL), "(284 more)\nrank 7 ");
}
END_TEST

START_TEST(a_sum_that_would_overflow_is_refused)
{
    struct kt_merge *merge = kt_merge_new();
    struct kt_error error;
    sum = sample_full();
    uint64_t *counts[] = {&sum.kernels->stats.calls, &sum.frames.calls,
                          &sum.scopes.nodes[1].entries};
    double *amounts[] = {&sum.kernels->sites->work.flops, &sum.host.wait_ns,
                         &sum.kernels->shapes->stats.total_variance};

    if (_i < 3)
        *counts[_i] = UINT64_C(5) << 60;
    else if (_i < 6)
        *amounts[_i - 3] = 0.6 * KT_MAX_REPORT_AMOUNT;
    else
        sum.kernels->launch_ns = 0.6 * KT_MAX_REPORT_TOTAL_NS;
    ck_assert(kt_merge_add(merge, &sum, &error));
    ck_assert(!kt_merge_add(merge, &sum, &error));
    ck_assert_has(error.message, "more than the limit");
    kt_merge_free(merge);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, ranks_add_up_as_if_one_process_had_run_them);
    tcase_add_test(tests, a_merge_of_stored_merges_equals_one_merge_of_all);
    tcase_add_test(tests, gpus_of_one_model_share_a_row_and_other_models_do_not);
    tcase_add_loop_test(tests, a_rank_that_never_timed_a_kernel_is_priced_by_the_others, 0, 2);
    tcase_add_test(tests, a_kernel_that_no_rank_timed_stays_unknown);
    tcase_add_test(tests, scopes_and_stacks_pair_by_path_not_by_number);
    tcase_add_test(tests, what_a_merge_drops_or_repeats_is_noted);
    tcase_add_test(tests, endless_shapes_go_to_one_row_and_still_add_up);
    tcase_add_loop_test(tests, a_sum_that_would_overflow_is_refused, 0, 7);
}
