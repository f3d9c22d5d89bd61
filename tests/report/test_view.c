/* Views, and what is derived from a profile. */
#include "report/derive.h"
#include "sample.h"

#include <errno.h>
#include <math.h>

static struct kt_profile profile;
static struct kt_view view;

static void set_up(void)
{
    profile = sample_empty();
    uint32_t outer = sample_node(&profile.scopes, 0, "outer");
    uint32_t inner = sample_node(&profile.scopes, outer, "pass");
    uint32_t namesake = sample_node(&profile.scopes, 0, "pass");
    uint32_t second = sample_device(&profile, KT_API_CUDA, "Model A");
    uint32_t cpu = sample_device(&profile, KT_API_CPU, "CPU");

    sample_add(&profile, (struct sample_calls){"k<1>", 10, 10, 10, .site = {inner}});
    sample_add(&profile,
               (struct sample_calls){"k<1>", 5, 5, 20, .dims = {{2}}, .site = {namesake}});
    sample_add(&profile, (struct sample_calls){"k<1>", 1, 1, 50, .dims = {{3}}});
    sample_add(&profile, (struct sample_calls){"k<2>", 50, 5, 3, .site = {outer}});
    sample_add(&profile, (struct sample_calls){"big", 1, 1, 600, .device = second});
    sample_add(&profile, (struct sample_calls){"never", 2});
    sample_add(&profile, (struct sample_calls){"task", 1, 1, 9000, .device = cpu});
}

static void tear_down(void)
{
    kt_view_free(&view);
    kt_profile_free(&profile);
}

static const struct {
    struct kt_view_options options;
    const char *rows;
} views[] = {
    {{0}, "big=600 k<1>=250 k<2>=150 never=0 task=9000 "},
    {{KT_SORT_CALLS, .top = 2}, "k<2>=150 k<1>=250 task=9000 "},
    {{KT_SORT_NAME, .exclude = "^t"}, "big=600 k<1>=250 k<2>=150 never=0 "},
    {{KT_SORT_MEAN, .include = "k<|nev"}, "k<1>=250 k<2>=150 never=0 "},
    {{KT_SORT_MIN, .include = "k<", .exclude = "1"}, "k<2>=150 "},
    {{KT_SORT_MAX, KT_BY_SHAPE, .include = "1"}, "k<1>=50 k<1>=100 k<1>=100 "},
    {{KT_SORT_P99, KT_BY_FAMILY}, "big=600 k=400 never=0 task=9000 "},
    {{.grouping = KT_BY_DEVICE}, "Model A=600 Model A=400 CPU=9000 "},
    {{.grouping = KT_BY_SCOPE},
     "<untagged>=650 outer=150 outer/pass=100 pass=100 <untagged>=9000 "},
};

START_TEST(rows_are_filtered_grouped_sorted_and_cut)
{
    char rows[200] = "", *end = rows;
    ck_assert(kt_view_make(&view, &profile, &views[_i].options));
    for (size_t i = 0; i < view.row_count; i++)
        end += sprintf(end, "%s=%.0f ", view.rows[i].name, view.rows[i].stats.total_ns);
    ck_assert_str_eq(rows, views[_i].rows);
}
END_TEST

START_TEST(shares_are_of_the_whole_profile_whatever_is_left_out)
{
    ck_assert(kt_view_make(&view, &profile, &(struct kt_view_options){.top = 1, .exclude = "big"}));
    ck_assert_double_eq(view.rows[0].share, 0.25);
    ck_assert_double_eq(view.rows[1].share, 1);
    ck_assert_uint_eq(view.hidden_count, 2);
    ck_assert_double_eq(view.hidden_ns, 150);
}
END_TEST

/* k<1> is launched from two lines of one module, and k<2> from one of them and from nowhere. */
static void give_origins(void)
{
    sample_own(&profile, "k<1>", (struct kt_origin){"a.py:1", "f", .module = "Net", .op = "mm"}, 4,
               50);
    sample_own(&profile, "k<1>", (struct kt_origin){"a.py:2", "g", .module = "Net"}, 12, 200);
    sample_own(&profile, "k<2>", (struct kt_origin){"a.py:1", "f", .op = "mm"}, 40, 120);
    sample_own(&profile, "k<2>", (struct kt_origin){0}, 10, 30);
    sample_copy(&profile, "upload", (struct kt_route){KT_HOST_TO_DEVICE}, 1, 8, 1000);
}

static const struct {
    struct kt_view_options options;
    const char *rows;
} owned_views[] = {
    {{.grouping = KT_BY_LINE}, "<no line>=1630 a.py:2 g=200 a.py:1 f=170 "},
    {{.grouping = KT_BY_MODULE}, "<no module>=1750 Net=250 "},
    {{.grouping = KT_BY_OP}, "<no operator>=1830 mm=170 "},
    {{.grouping = KT_BY_CATEGORY}, "other=1000 copy=1000 "},
    {{.grouping = KT_BY_LINE, .shown = KT_SHOW_KERNELS},
     "<no line>=630 a.py:2 g=200 a.py:1 f=170 "},
};

START_TEST(each_grouping_adds_up_to_the_whole_with_its_operations)
{
    char rows[200] = "", *end = rows;
    double share = 0;
    give_origins();
    ck_assert(kt_view_make(&view, &profile, &owned_views[_i].options));
    for (size_t i = 0; i < view.gpu_row_count; i++) {
        end += sprintf(end, "%s=%.0f ", view.rows[i].name, view.rows[i].stats.total_ns);
        share += view.rows[i].share;
    }
    ck_assert_str_eq(rows, owned_views[_i].rows);
    ck_assert_double_eq_tol(share, 1, 1e-12);
}
END_TEST

START_TEST(per_step_a_group_has_its_part_of_each_kernels_steps)
{
    give_origins();
    sample_find(&profile, "k<1>")->in_steps = (struct kt_in_steps){8, 125};
    sample_find(&profile, "k<2>")->in_steps = (struct kt_in_steps){50, 150};
    profile.steps.measured = 2;
    ck_assert(kt_view_make(&view, &profile,
                           &(struct kt_view_options){.grouping = KT_BY_LINE, .per_step = true}));
    ck_assert_str_eq(view.rows[0].name, "a.py:1 f");
    ck_assert_uint_eq(view.rows[0].in_steps.calls, 2 + 40);
    ck_assert_double_eq_tol(view.rows[0].share, (25 + 120) / 275.0, 1e-12);
    /* A tenth of k<2> was timed, so its division among lines is uncertain. */
    ck_assert_double_gt(view.rows[0].stats.total_variance, 0);
    ck_assert_double_eq(view.rows[1].stats.total_variance, 0);
}
END_TEST

START_TEST(a_bad_expression_is_refused)
{
    bool made = kt_view_make(&view, &profile, &(struct kt_view_options){.include = "("});
    int error = errno;
    ck_assert(!made);
    ck_assert_int_eq(error, EINVAL);
}
END_TEST

START_TEST(tags_join_scopes_of_one_name_and_keep_the_untagged_rest)
{
    size_t count;
    struct kt_tag *tags = kt_tags_of(&profile, sample_find(&profile, "k<1>"), &count);

    ck_assert_uint_eq(count, 2);
    ck_assert_str_eq(tags[0].name, "pass");
    ck_assert_uint_eq(tags[0].calls, 15);
    ck_assert_double_eq(tags[0].total_ns, 200);
    ck_assert_str_eq(tags[1].name, "<untagged>");
    ck_assert_double_eq(tags[1].total_ns, 50);
    free(tags);
}
END_TEST

START_TEST(a_scope_includes_its_children_and_no_cpu_time)
{
    struct kt_node_total *totals = kt_tree_totals(&profile, &profile.scopes);

    ck_assert_double_eq(totals[0].total_ns, 1000);
    ck_assert_double_eq(totals[1].total_ns, 250);
    ck_assert_double_eq(totals[1].self_ns, 150);
    ck_assert(totals[1].estimated && !totals[2].estimated);
    free(totals);
}
END_TEST

static struct kt_rates rates_of(uint64_t ns, struct kt_work work)
{
    struct sample_calls calls = {"work", 1, 1, ns, .site = {.level = KT_LEVEL_MIDI}, .work = work};
    return kt_kernel_rates(&profile, sample_add(&profile, calls), KT_EVERY_LEVEL);
}

START_TEST(intensity_takes_four_bytes_an_element_and_no_peak_is_invented)
{
    struct kt_rates rates = rates_of(1000, (struct kt_work){500, 6000});

    ck_assert_double_eq(rates.elements_per_s, 5e8);
    ck_assert_double_eq(rates.gflops, 6);
    ck_assert_double_eq(rates.intensity, 3);
    ck_assert(rates.bytes_assumed);
    ck_assert_double_nan(rates.efficiency);
}
END_TEST

START_TEST(efficiency_is_against_the_nearer_peak)
{
    profile.devices->peak_gflops = 60;
    profile.devices->peak_gbps = 16;
    ck_assert_double_eq(rates_of(1000, (struct kt_work){500, 6000, 8000}).efficiency, 0.5);
}
END_TEST

START_TEST(no_time_and_no_bytes_give_no_rate)
{
    struct kt_rates rates = rates_of(0, (struct kt_work){0, 6000});
    ck_assert(isnan(rates.gflops) && isnan(rates.gbps) && isnan(rates.intensity));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, rows_are_filtered_grouped_sorted_and_cut, 0, KT_LENGTH(views));
    tcase_add_test(tests, shares_are_of_the_whole_profile_whatever_is_left_out);
    tcase_add_loop_test(tests, each_grouping_adds_up_to_the_whole_with_its_operations, 0,
                        KT_LENGTH(owned_views));
    tcase_add_test(tests, per_step_a_group_has_its_part_of_each_kernels_steps);
    tcase_add_test(tests, a_bad_expression_is_refused);
    tcase_add_test(tests, tags_join_scopes_of_one_name_and_keep_the_untagged_rest);
    tcase_add_test(tests, a_scope_includes_its_children_and_no_cpu_time);
    tcase_add_test(tests, intensity_takes_four_bytes_an_element_and_no_peak_is_invented);
    tcase_add_test(tests, efficiency_is_against_the_nearer_peak);
    tcase_add_test(tests, no_time_and_no_bytes_give_no_rate);
}
