/* What each format says. test_report_files.py gives them to the programs that read them. */
#include "report/names/safe.h"
#include "sample.h"

static struct kt_profile profile;

static void set_up(void)
{
    profile = sample_full();
}

static void tear_down(void)
{
    kt_profile_free(&profile);
}

static void replace_profile(struct kt_profile other)
{
    kt_profile_free(&profile);
    profile = other;
}

static void add_many_kernels(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel%zu", i);
        sample_add(&profile,
                   (struct sample_calls){name, 1, 1, 1000,
                                         .site = {sample_node(&profile.scopes, 0, name)}});
    }
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const struct kt_view_options full = {.extent = KT_EVERYTHING};

START_TEST(the_extension_picks_the_format_in_any_case)
{
    ck_assert_str_eq(kt_format_of("a.b/Report.JSON")->extension, ".json");
    ck_assert_str_eq(kt_format_of("a.1.Trace.json")->extension, ".trace.json");
    ck_assert_str_eq(kt_format_of("ktrace.json")->extension, ".json");
    ck_assert_ptr_null(kt_format_of("a.json/report"));
    ck_assert_has(kt_format_list(), ".json, .csv");
}
END_TEST

static const char *const text_parts[] = {
    ("Device 0  Model A (CUDA, driver 580.1, 132 multiprocessors)\n"
     "Method    gated event pairs; an offset of 2.25 us"),
    "GPU time  ~389 ms +-0.2% in 30,875 calls of 6 kernels",
    "ktrace added about 10.0 ms",
    "because the host cannot keep up with 30,875 launches",
    "Frames    10; GPU time per frame: mean 34.5 ms",
    ("1  77.0%    300 ms             300  1.00 ms   501 us  2.00 ms    0  s   gemm\n"
     "2  20.1%  ~78.4 ms  +-0.9%  30,500"),
    "ie  blur\n",
    "6      -         -               3        -        -        -    0      stalled\n",
    "avx2     load\n",
    ("96.0%   ~374 ms              30,300       10  37.4 ms  step\n"
     "70.3%   ~274 ms   274 ms     30,100       10  27.4 ms    forward\n"),
    "575                    <untagged>\n",
    "1   30.0 ms      30  gemm\n",
    "100   200 ms      5.00 G    20000     500    40.0    40.0%          cuda  macro  gemm\n",
    "100   run_layer\n",
    "168 registers; 1.00 KiB static shared; 16 B local",
    "1,048,576        25%  grid 64x64, block 256, 48.0 KiB shared\n",
    "grid 8x8, block 256 [small grid]\n",
    "grid 0, block 8x8 [empty]\n",
    "0 of 3 timed, 3 lost their reading\n\nThe run\n",
    "\n\nNotes\n- Some totals are estimates. [estimated]\n",
};

START_TEST(text_has_every_section)
{
    const char *text = written(&profile, ".txt", &full);
    for (size_t i = 0; i < KT_LENGTH(text_parts); i++)
        ck_assert_has(text, text_parts[i]);
}
END_TEST

START_TEST(text_leaves_out_what_a_run_does_not_have)
{
    replace_profile(sample_empty());
    ck_assert_has(written(&profile, ".txt", NULL), "No kernels.");

    sample_add(&profile, (struct sample_calls){"only", 4, 4, 1500});
    const char *text = written(&profile, ".txt", &full);
    ck_assert_has(text, "#   Share    Total  Calls     Mean      p50      p99  Kernel\n"
                        "1  100.0%  6.00 us      4  1.50 us  1.50 us  1.50 us  only\n\n"
                        "Kernels in detail");
    ck_assert_has(text, "Timed     every call");
    ck_assert(!strstr(text, "~") && !strstr(text, "Finding") && !strstr(text, "Step") &&
              !strstr(text, "Category") && !strstr(text, "UNFINISHED"));
}
END_TEST

START_TEST(an_unfinished_report_says_so)
{
    profile.process.finished = false;
    ck_assert_has(written(&profile, ".txt", NULL), "UNFINISHED: written after 5.00 s");
    ck_assert_has(written(&profile, ".md", NULL), "UNFINISHED");
}
END_TEST

START_TEST(text_fits_its_page_in_every_grouping)
{
    char wide[3001] = "";
    for (char *end = wide; end < wide + 3000;)
        end = stpcpy(end, "核");
    struct kt_profile ranks[] = {sample_hostile(), sample_hostile()};
    uint32_t scope = 0;
    for (size_t depth = 0; depth < 64; depth++)
        scope = sample_node(&ranks[0].scopes, scope, wide);
    sample_add(ranks,
               (struct sample_calls){wide, 123456789012, 5, 700, 300,
                                     .dims = {{2147483647, 65535, 65535}, {16, 16, 4}, 49152},
                                     .site = {scope, 0, KT_LEVEL_MIDI}, .work = {1, 2, 3, 4}});
    kt_profile_note(ranks, "long", "%s", wide);
    sample_copy(ranks, wide + 3, (struct kt_route){KT_HOST_TO_DEVICE, true}, 1234567, 1 << 20, 900);
    sample_own(ranks, wide, (struct kt_origin){.line = wide, .module = wide, .op = wide}, 5, 3500);
    for (size_t i = 0; _i % 2 == 0 && i < 2; i++) {
        sample_steps(&ranks[i], 7, 1e14);
        sample_idle(&ranks[i], (struct kt_idle){KT_IDLE_DRIVER, wide, wide, 1e14});
    }
    replace_profile(merged(ranks, 2));

    for (size_t choice = 0; choice < 8; choice++) {
        struct kt_view_options options = {choice & 1 ? KT_SORT_P50 : KT_SORT_TOTAL, _i,
                                          .extent = choice & 2 ? KT_EVERYTHING : KT_LARGEST_ROWS,
                                          .columns = choice & 4 ? 80 : 0};
        assert_fits(written(&profile, ".txt", &options), choice & 4 ? 80 : 120, SIZE_MAX);
    }
}
END_TEST

START_TEST(long_lists_end_with_the_sum_of_the_rest)
{
    replace_profile(sample_empty());
    add_many_kernels(130);
    for (uint32_t i = 1; i <= 10; i++)
        sample_add(&profile, (struct sample_calls){"shaped", 1, 1, 1000 * i, .dims = {{i, 1, 1}}});

    ck_assert_has(written(&profile, ".txt", NULL), "60.0%   111 us  ");
    ck_assert_has(written(&profile, ".txt", NULL), "(111 more)\n");
    const char *text = written(&profile, ".txt", &full);
    ck_assert_has(text, "5.5%  3.00 us      2  1.50 us  (2 more)\n");
    ck_assert_has(text, "(30 smaller ones");
    ck_assert_has(text, "(81 more: `--top 131`");
    ck_assert_has(written(&profile, ".md", NULL), "| *81 more* | 43.8% | 81.0 us |");
}
END_TEST

START_TEST(cpu_tasks_past_the_top_are_counted)
{
    struct kt_view_options options = {.top = 1};
    sample_add(&profile, (struct sample_calls){"save", 1, 1, 5, .device = 2});

    ck_assert_has(written(&profile, ".txt", &options), "  (1 more)\n\nGPU time by category");
    ck_assert_has(written(&profile, ".md", &options), "| *1 more* | - | - |");
}
END_TEST

START_TEST(the_column_that_is_sorted_by_is_shown)
{
    struct kt_view_options options = {KT_SORT_MAX, KT_BY_SHAPE};
    const char *text = written(&profile, ".txt", &options);
    ck_assert_has(text, "Max  Dev");
    ck_assert_has(text, "64x64 / 256 / 48.0 KiB  gemm");
}
END_TEST

START_TEST(csv_starts_with_the_columns_of_nsight_systems)
{
    const char *text = written(&profile, ".csv", NULL);
    ck_assert_ptr_eq(text, strstr(text, "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),"
                                        "Min (ns),Max (ns),StdDev (ns),Name,"));
    ck_assert_has(text, "\n77.0,300000000,300,1000000.0,500735.5,500000,2000000,708288.2,\"gemm\","
                        "300,0,2000000.0,2000000.0,cuda,0,,,,kernel,,,,,,\n");
    ck_assert_has(text, "\n,,3,,,,,,\"stalled\",0,,,,cuda,0,,,,kernel,,,,,,\n");
    ck_assert_has(written(&profile, ".csv", &(struct kt_view_options){.grouping = KT_BY_SHAPE}),
                  ",vulkan,1,\"indirect, block 8x8\",,,kernel,");
}
END_TEST

static const char *const csv_cells[][2] = {
    {"=1+1", "\"'=1+1\""}, {" @sum", "\"' @sum\""},   {"-2", "\"'-2\""},
    {"\t+1", "\"\\t+1\""}, {"a;=b;c", "\"a;'=b;c\""}, {"a=\"b\"", "\"a=\"\"b\"\"\""},
};

START_TEST(no_csv_cell_is_a_formula)
{
    sample_add(&profile, (struct sample_calls){csv_cells[_i][0], 1, 1, 1});
    ck_assert_has(written(&profile, ".csv", NULL), csv_cells[_i][1]);
}
END_TEST

START_TEST(markdown_names_are_not_markup)
{
    sample_add(&profile, (struct sample_calls){"<b>*a*|[x](y)`@me #1\\", 1, 1, 1, .device = 1});
    const char *text = written(&profile, ".md", NULL);

    ck_assert_has(text,
                  "| gemm (device 0) | 77.0% | 300 ms | 300 | 1.00 ms | 501 us | 2.00 ms |\n");
    ck_assert_has(text, "| \\~78.4 ms +-0.9% |");
    ck_assert_has(text, "| &lt;b&gt;\\*a\\*\\|\\[x\\](y)\\`@&#8288;me #&#8288;1\\\\ (device 1) |");
}
END_TEST

START_TEST(folded_stacks_have_a_line_for_each_place_that_a_kernel_ran_in)
{
    sample_add(&profile, (struct sample_calls){"gemm", 1, 1, 7, .site = {3}});
    sample_add(&profile, (struct sample_calls){"a;b 2", 1, 1, 5});
    const char *text = written(&profile, ".folded", NULL);

    ck_assert_has(text,
                  "step;forward;main;run_layer;gemm 200000000\nstep;backward;gemm 100000007\n");
    ck_assert_has(text, "\n[cpu];load 30000000\n");
    ck_assert_has(text, "\na\\x3bb_2 5\n");
    ck_assert_lacks(text, "stalled");
}
END_TEST

START_TEST(prometheus_series_are_bounded_and_still_add_up)
{
    replace_profile(sample_empty());
    add_many_kernels(250);
    const char *text = written(&profile, ".prom", NULL);

    ck_assert_uint_eq(occurrences(text, "\nktrace_kernel_seconds{"), 101);
    ck_assert_has(text,
                  "ktrace_kernel_seconds{pid=\"4242\",started=\"1700000000\",program=\"train\","
                  "host=\"node1\",kernel=\"<other>\",api=\"cuda\"} 0.00015\n");
}
END_TEST

START_TEST(the_trace_has_a_lane_for_each_stream_and_no_straddling_slices)
{
    const char *text = written(&profile, ".trace.json", NULL);

    ck_assert_has(text, "\"pid\":2,\"tid\":2,\"args\":{\"name\":\"queue 1\"}");
    ck_assert_has(text, "\"name\":\"gemm\",\"pid\":1,\"tid\":1,\"cat\":\"cuda\",\"ts\":9000000.25,"
                        "\"dur\":1999.75,\"args\":{\"duration_ns\":2000000}}");
    profile.event_count = 0;
    ck_assert_has(written(&profile, ".trace.json", NULL), "set KTRACE_TIMELINE");
}
END_TEST

START_TEST(hostile_names_are_safe_text_in_every_format)
{
    replace_profile(sample_hostile());
    char *text = strdup(written(&profile, sample_extensions[_i], NULL));

    ck_assert_has(text, "%n");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *safe = kt_safe_copy(line);
        ck_assert_msg(strcmp(safe, line) == 0 && strncmp(line, "%n", 2) != 0, "unsafe: %s", safe);
        free(safe);
    }
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_extension_picks_the_format_in_any_case);
    tcase_add_test(tests, text_has_every_section);
    tcase_add_test(tests, text_leaves_out_what_a_run_does_not_have);
    tcase_add_test(tests, an_unfinished_report_says_so);
    tcase_add_loop_test(tests, text_fits_its_page_in_every_grouping, 0, KT_BY_COUNT);
    tcase_add_test(tests, long_lists_end_with_the_sum_of_the_rest);
    tcase_add_test(tests, cpu_tasks_past_the_top_are_counted);
    tcase_add_test(tests, the_column_that_is_sorted_by_is_shown);
    tcase_add_test(tests, csv_starts_with_the_columns_of_nsight_systems);
    tcase_add_loop_test(tests, no_csv_cell_is_a_formula, 0, KT_LENGTH(csv_cells));
    tcase_add_test(tests, markdown_names_are_not_markup);
    tcase_add_test(tests, folded_stacks_have_a_line_for_each_place_that_a_kernel_ran_in);
    tcase_add_test(tests, prometheus_series_are_bounded_and_still_add_up);
    tcase_add_test(tests, the_trace_has_a_lane_for_each_stream_and_no_straddling_slices);
    tcase_add_loop_test(tests, hostile_names_are_safe_text_in_every_format, 0,
                        KT_LENGTH(sample_extensions));
}
