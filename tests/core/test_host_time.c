/* For how long scopes were open. */
#include "backend/attribution/control.h"
#include "support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void push(const char *name)
{
    kt_range_push(KT_DOMAIN_API, name);
}

static void pop_after(uint64_t ns)
{
    clock_ns += ns;
    kt_range_pop(KT_DOMAIN_API);
}

/* Of the scope with this name under a parent with that name, in a report made now. */
static double host_ns(const char *parent, const char *name)
{
    kt_session_collect(0);
    const struct kt_tree *tree = &snapshot()->scopes;
    for (const struct kt_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (strcmp(node->name, name) == 0 && strcmp(tree->nodes[node->parent].name, parent) == 0)
            return node->host_ns;
    return -1;
}

START_TEST(each_depth_of_a_recursion_has_its_own_time)
{
    for (int i = 0; i < 3; i++) {
        push("f");
        push("f");
        pop_after(10);
        pop_after(100);
        clock_ns += 1000;
    }
    ck_assert_double_eq(host_ns("", "f"), 330);
    ck_assert_double_eq(host_ns("f", "f"), 30);
}
END_TEST

START_TEST(a_folded_scope_has_the_time_of_all_its_members)
{
    for (int i = 0; i < 500; i++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", i);
        push(name);
        push("forward");
        pop_after(2);
        pop_after(5);
    }
    ck_assert_double_eq(host_ns("", "step N"), 3500);
    ck_assert_double_eq(host_ns("step N", "forward"), 1000);
}
END_TEST

START_TEST(a_range_that_outlives_its_parent_takes_its_time_along)
{
    uint64_t request = kt_range_start(KT_DOMAIN_NVTX, "request");
    push("decode");
    clock_ns += 10;
    kt_range_end(request);
    pop_after(100);
    ck_assert_double_eq(host_ns("", "request"), 10);
    ck_assert_double_eq(host_ns("request", "decode"), 10);
    ck_assert_double_eq(host_ns("", "decode"), 100);
}
END_TEST

static void *leave_a_range_open(void *unused)
{
    push("worker");
    clock_ns += 7;
    return unused;
}

START_TEST(an_open_range_counts_up_to_the_report_or_the_end_of_its_thread)
{
    pthread_t thread;
    push("main");
    pthread_create(&thread, NULL, leave_a_range_open, NULL);
    pthread_join(thread, NULL);
    clock_ns += 10;
    ck_assert_double_eq(host_ns("", "main"), 17);
    pop_after(100);
    ck_assert_double_eq(host_ns("", "main"), 117);
    ck_assert_double_eq(host_ns("", "worker"), 7);
}
END_TEST

START_TEST(pauses_and_the_time_before_a_reset_are_left_out)
{
    push("outer");
    clock_ns += 10000;
    kt_control_reset();
    clock_ns += 1;
    kt_ranges_scope();
    kt_control_enable(false);
    push("inner");
    clock_ns += 1000;
    kt_control_enable(true);
    clock_ns += 10;
    kt_ranges_scope();
    pop_after(100);
    kt_control_enable(false);
    pop_after(1000);
    ck_assert_double_eq(host_ns("", "outer"), 111);
    ck_assert_double_eq(host_ns("outer", "inner"), 110);
}
END_TEST

START_TEST(only_the_window_counts)
{
    setenv("KTRACE_SKIP", "1s", 1);
    setenv("KTRACE_DURATION", "2s", 1);
    push("all");
    clock_ns += KT_SECOND;
    ck_assert(!kt_recording());
    clock_ns += 2 * KT_SECOND;
    ck_assert(kt_recording());
    kt_ranges_scope();
    pop_after(9 * KT_SECOND);
    ck_assert_double_eq(host_ns("", "all"), 2e9);
}
END_TEST

int main(void)
{
    return run_tests(
        "host_time",
        (const TTest *[]){each_depth_of_a_recursion_has_its_own_time,
                          a_folded_scope_has_the_time_of_all_its_members,
                          a_range_that_outlives_its_parent_takes_its_time_along,
                          an_open_range_counts_up_to_the_report_or_the_end_of_its_thread,
                          pauses_and_the_time_before_a_reset_are_left_out, only_the_window_counts,
                          NULL});
}
