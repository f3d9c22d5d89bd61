#include "base/message.h"
#include "base/parse.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *stderr_of(void (*action)(void))
{
    static char text[16384];
    int file = memfd_create("stderr", 0), saved = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    action();
    dup2(saved, STDERR_FILENO);
    ck_assert_int_ge(pread(file, text, sizeof text - 1, 0), 0);
    return text;
}

START_TEST(times_are_read_as_people_type_them)
{
    static const struct {
        const char *text;
        uint64_t ns;
    } good[] = {{"0", 0},
                {"2", 2000000000},
                {" 1.5 S\r\n", 1500000000},
                {"250MS", 250000000},
                {"3\xc2\xb5s", 3000},
                {"2min", 120000000000},
                {"1h", 3600000000000}};
    static const char *const bad[] = {"", "s", "-1s", "1 fortnight", "nan", "inf", "1e30", "1,5s"};
    uint64_t ns = 0;

    for (size_t i = 0; i < KT_LENGTH(good); i++)
        ck_assert_msg(kt_parse_duration(good[i].text, &ns) && ns == good[i].ns, "%s", good[i].text);
    for (size_t i = 0; i < KT_LENGTH(bad); i++)
        ck_assert_msg(!kt_parse_duration(bad[i], &ns) && ns == 3600000000000, "%s", bad[i]);
}
END_TEST

START_TEST(a_budget_has_a_time_and_a_share_in_either_order)
{
    static const char *const bad[] = {"1", "101%", "1%+2%", "1s+2s", "1s+", "all+1%", "1%x"};
    struct kt_budget budget;

    ck_assert(kt_parse_budget(" 2 % + 500ms", &budget));
    ck_assert(!budget.all && budget.share == 0.02 && budget.allowance_ns == 500000000);
    ck_assert(kt_parse_budget("1%", &budget) && budget.allowance_ns == 0);
    ck_assert(kt_parse_budget("ALL ", &budget) && budget.all);
    for (size_t i = 0; i < KT_LENGTH(bad); i++)
        ck_assert_msg(!kt_parse_budget(bad[i], &budget), "%s", bad[i]);
}
END_TEST

START_TEST(the_defaults_are_those_of_the_manual_and_warn_of_nothing)
{
    clearenv();
    const struct kt_settings *settings = kt_settings();
    ck_assert_str_eq(settings->output, "ktrace-%e-%p.txt,ktrace-%e-%p.json");
    ck_assert(settings->budget.allowance_ns == 100 * KT_MILLISECOND &&
              settings->budget.share == 0.01);
    ck_assert(settings->interval_ns == 10 * KT_SECOND && settings->enable && !settings->quiet);
    ck_assert_str_eq(stderr_of(kt_options_warn), "");
    for (size_t i = 0; i < kt_option_count; i++)
        ck_assert(!kt_options[i].fallback ||
                  kt_option_accepts(&kt_options[i], kt_options[i].fallback));
}
END_TEST

START_TEST(each_bad_setting_is_named_and_keeps_its_default)
{
    static char long_text[5000];
    clearenv();
    setenv("KTRACE_OUTPUT", memset(long_text, 'x', sizeof long_text - 1), 1);
    setenv("KTRACE_BUDGET", "\033[2Jlots", 1);
    setenv("KTRACE_STACKS", "129", 1);
    setenv("KTRACE_INCLUDE", "(a{1000}){1000}", 1);
    setenv("KTRACE_QUIET", " Yes\r\n", 1);
    setenv("KTRACE_VK_OVERLAP", "Keep", 1);
    setenv("Ktrace_Enable", "0", 1);
    setenv("KTRACE_TYPO", "0", 1);

    const char *text = stderr_of(kt_options_warn);
    ck_assert(strstr(text, "KTRACE_OUTPUT is longer than 4096 bytes"));
    ck_assert(strstr(text, "KTRACE_BUDGET=?[2Jlots: expected"));
    ck_assert(strstr(text, "KTRACE_STACKS=129") && strstr(text, "KTRACE_INCLUDE="));
    ck_assert(strstr(text, "write it as KTRACE_ENABLE") && strstr(text, "KTRACE_TYPO is not"));
    ck_assert_str_eq(kt_settings()->budget_text, "100ms+1%");
    ck_assert(!kt_settings()->include && !kt_settings()->stack_depth && kt_settings()->enable);
    ck_assert(kt_settings()->quiet && kt_settings()->keep_vulkan_overlap);
}
END_TEST

int main(void)
{
    return run_tests("options",
                     (const TTest *[]){times_are_read_as_people_type_them,
                                       a_budget_has_a_time_and_a_share_in_either_order,
                                       the_defaults_are_those_of_the_manual_and_warn_of_nothing,
                                       each_bad_setting_is_named_and_keeps_its_default, NULL});
}
