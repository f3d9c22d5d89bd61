/* The first screen: its figures, its order, and its size on stderr. */
#include "report/analysis/overview.h"
#include "sample.h"

static struct kt_profile profile;

/* 100 steps of 50 ms: 20 ms of gemm, 2 ms of softmax, 8 ms of copies and 20 ms of idle time. */
static void set_up(void)
{
    profile = sample_empty();
    sample_add(&profile, (struct sample_calls){"sgemm", 400, 400, 5000000});
    sample_add(&profile, (struct sample_calls){"softmax", 100, 100, 2000000});
    sample_copy(&profile, "upload", (struct kt_route){KT_HOST_TO_DEVICE}, 100, 1 << 26, 8000000);
    sample_own(&profile, "sgemm",
               (struct kt_origin){"net.py:7", "Net.forward", .module = "Linear", .op = "aten::mm"},
               320, 16e8);
    sample_own(&profile, "sgemm", (struct kt_origin){0}, 80, 4e8);
    sample_steps(&profile, 100, 50e6);
    sample_idle(&profile, (struct kt_idle){KT_IDLE_HOST, "train.py:41", .total_ns = 2e9});
}

static void tear_down(void)
{
    kt_profile_free(&profile);
}

static const char *summary(size_t lines, size_t columns)
{
    static char text[1 << 16];
    FILE *out = fmemopen(text, sizeof text, "w");
    ck_assert(kt_report_summary(&profile, lines, columns, out));
    fclose(out);
    return text;
}

static void assert_in_order(const char *text, const char *const *parts)
{
    for (const char *at = text; *parts; parts++) {
        at = strstr(at, *parts);
        ck_assert_msg(at, "no \"%s\" in its place in:\n%.3500s", *parts, text);
    }
}

START_TEST(the_text_and_the_summary_open_with_the_answer)
{
    profile.failure.kind = KT_FAILURE_FAULT;
    assert_in_order(
        _i ? summary(30, 120) : written(&profile, ".txt", NULL),
        (const char *[]){
            _i ? "the GPU failed" : "GPU fault", "ktrace: train",
            "50.0 ms = kernels 22.0 ms (44.0%) + copies 8.00 ms (16.0%) + idle 20.0 ms (40.0%)\n",
            "Finding   The GPU is idle for 20.0 ms per step", "train.py:41",
            "matrix 66.7% of GPU time, copy 26.7%, normalization 6.7%\n",
            "53.3%   16.0 ms        3.20", "net.py:7 Net.forward\n", "66.7%   20.0 ms           4",
            "sgemm\n", NULL});
}
END_TEST

START_TEST(the_text_adds_the_other_tables_and_says_how_to_see_more)
{
    const char *text = written(&profile, ".txt", NULL);
    assert_in_order(text, (const char *[]){"64.0 MiB", "8.39  host-to-device  upload\n",
                                           "40.0%   20.0 ms  host   train.py:41\n", "Linear\n",
                                           "<no module>\n", "aten::mm\n", "For more: ", NULL});
    ck_assert_has(strstr(text, "For more: "), "--full");
    ck_assert_lacks(text, "in detail");
}
END_TEST

START_TEST(details_name_the_lines_of_a_kernel)
{
    const char *text = written(
        &profile, ".txt", &(struct kt_view_options){.include = "gemm", .extent = KT_DETAILS_ONLY});
    assert_in_order(text, (const char *[]){"share 66.7%, time per step 20.0 ms, calls per step 4",
                                           "80.0%  1.60 s    320  5.00 ms  net.py:7 Net.forward\n",
                                           "<no line>\n", "Linear\n", "aten::mm\n", NULL});
    ck_assert_lacks(text, "softmax");
}
END_TEST

START_TEST(a_scope_with_only_host_time_is_among_the_largest)
{
    uint32_t outer = sample_node(&profile.scopes, 0, "outer");
    uint32_t loader = sample_node(&profile.scopes, outer, "loader");
    profile.scopes.nodes[loader].host_ns = 2e9;
    for (int i = 0; i < 20; i++) {
        uint32_t scope = sample_node(&profile.scopes, 0, (char[]){(char)('a' + i), 0});
        sample_add(&profile, (struct sample_calls){"small", 1, 1, 1000, .site = {scope}});
    }
    assert_in_order(written(&profile, ".txt", NULL),
                    (const char *[]){"  a\n", "  outer\n", "0 ns  2.00 s", "    loader\n",
                                     "(7 smaller ones", NULL});
}
END_TEST

START_TEST(work_in_start_up_alone_has_no_share_of_a_step)
{
    sample_add(&profile, (struct sample_calls){"tuning", 10, 10, 900000000});
    assert_in_order(written(&profile, ".txt", NULL),
                    (const char *[]){"75.0% of the GPU time is outside the means", "sgemm\n",
                                     "0.0%      0 ns           0   900 ms  9.00 s", NULL});
    assert_in_order(written(&profile, ".txt", &(struct kt_view_options){.extent = KT_EVERYTHING}),
                    (const char *[]){"Over the whole run", "1  75.0%  9.00 s", NULL});
}
END_TEST

START_TEST(the_parts_less_the_overlap_are_the_wall_time)
{
    sample_find(&profile, "softmax")->in_steps.total_ns += 5e8;
    profile.steps.gpu_ns += 5e6 + 1e6;

    struct kt_time_split split = kt_time_split_of(&profile);
    double sum_ns = -split.overlap_ns;
    for (size_t i = 0; i < KT_TIME_PART_COUNT; i++)
        sum_ns += split.parts_ns[i];
    ck_assert_double_eq_tol(sum_ns, 50e6, 1);
    ck_assert_double_eq_tol(split.overlap_ns, 6e6, 1);
    ck_assert_double_eq_tol(split.parts_ns[KT_TIME_FILTERED], 1e6, 1);
}
END_TEST

START_TEST(idle_time_that_the_user_cannot_cure_is_shown_and_is_no_finding)
{
    kt_activity_free(&profile.activity);
    sample_steps(&profile, 100, 100e6);
    sample_idle(&profile,
                (struct kt_idle){KT_IDLE_LAUNCH, KT_BETWEEN_QUEUED_COMMANDS, .total_ns = 4e9});
    sample_idle(&profile, (struct kt_idle){KT_IDLE_KTRACE, .total_ns = 2e9});
    sample_idle(&profile, (struct kt_idle){KT_IDLE_DRIVER, NULL, "vkQueuePresentKHR", 1e9});

    const char *text = summary(30, 120);
    ck_assert_has(text, "40.0 ms between queued commands, 20.0 ms for ktrace's timers, "
                        "10.0 ms waiting for the display\n");
    ck_assert_lacks(text, "Finding");
    ck_assert(!kt_profile_launch_bound(&profile));
}
END_TEST

START_TEST(a_large_remainder_of_the_submits_is_on_the_first_screen)
{
    profile.submits = (struct kt_submits){.total_ns = 4e9, .unexplained_ns = _i ? 1e9 : 1e8};
    ck_assert_int_eq(strstr(summary(30, 120), "Submits") != NULL, _i);
    ck_assert_has(written(&profile, ".txt", NULL),
                  _i ? "1.00 s (25.0%) is in no row" : "100 ms (2.5%) is in no row");
}
END_TEST

static void crowd(void)
{
    char words[1000] = "";
    for (char *end = words; end < words + 900;)
        end = stpcpy(end, "and so on ");
    profile.process.command = strdup(words);
    profile.process.finished = false;
    for (int i = 0; i < 40; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel%d", i);
        sample_add(&profile, (struct sample_calls){name, 100, 10, 1000});
        sample_own(&profile, name, (struct kt_origin){.line = name}, 100, 1e5);
        if (i < 6)
            kt_profile_note(&profile, name, "%.200s", words);
    }
    for (enum kt_idle_cause cause = 0; cause < KT_IDLE_KTRACE; cause++)
        sample_idle(&profile, (struct kt_idle){cause, words + 800, .total_ns = 6e8});
}

START_TEST(a_crowded_summary_keeps_its_size_and_the_first_finding)
{
    size_t columns = _i ? 80 : 120;
    crowd();
    const char *text = summary(28, columns);

    assert_fits(text, columns, 28);
    assert_in_order(text, (const char *[]){"UNFINISHED", "train.py:41", "net.py:7", "sgemm\n",
                                           " more)\n", "kernel0, kernel1", "kernel5\n", NULL});
    assert_fits(summary(14, columns), columns, 14);
    ck_assert_has(summary(0, columns), "kernel39\n");
}
END_TEST

START_TEST(the_summary_has_the_largest_kernels_and_the_notes)
{
    kt_profile_free(&profile);
    profile = sample_full();
    for (int i = 0; i < 6; i++)
        sample_add(&profile,
                   (struct sample_calls){(char[]){'k', (char)('0' + i), 0}, 1, 1, 600 - i});

    const char *text = summary(40, 120);
    assert_in_order(text,
                    (const char *[]){"Model A", "gemm\n", "blur\n", "k5\n", "-         -  ",
                                     "(2 more)\n", "load\n", "Some totals are estimates.", NULL});
    ck_assert_lacks(text, "stalled");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, the_text_and_the_summary_open_with_the_answer, 0, 2);
    tcase_add_test(tests, the_text_adds_the_other_tables_and_says_how_to_see_more);
    tcase_add_test(tests, details_name_the_lines_of_a_kernel);
    tcase_add_test(tests, a_scope_with_only_host_time_is_among_the_largest);
    tcase_add_loop_test(tests, a_large_remainder_of_the_submits_is_on_the_first_screen, 0, 2);
    tcase_add_test(tests, work_in_start_up_alone_has_no_share_of_a_step);
    tcase_add_test(tests, the_parts_less_the_overlap_are_the_wall_time);
    tcase_add_test(tests, idle_time_that_the_user_cannot_cure_is_shown_and_is_no_finding);
    tcase_add_loop_test(tests, a_crowded_summary_keeps_its_size_and_the_first_finding, 0, 2);
    tcase_add_test(tests, the_summary_has_the_largest_kernels_and_the_notes);
}
