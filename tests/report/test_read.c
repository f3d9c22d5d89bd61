/* JSON reports back into profiles. */
#include "report/json/read_ahead.h"
#include "sample.h"

#include <unistd.h>

/* Reports here are written with ' for ". */
#define START "{'format':1,'devices':[{'name':'d'}],"
#define ROW "'name':'k','api':'cuda','device':0,'calls':2,'timed':2,'total_ns':10"
#define WITH_KERNEL(fields) START "'kernels':[{" ROW "," fields "}]}"
#define WITH(members) START "'kernels':[{" ROW "}]," members "}"

static struct kt_profile profile;
static struct kt_error error;

static void tear_down(void)
{
    kt_profile_free(&profile);
}

static bool parse(const char *text)
{
    kt_profile_free(&profile);
    return parse_report(text, strlen(text), &profile, &error);
}

static bool parse_quoted(const char *text)
{
    char *json = strdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    bool parsed = parse(json);
    free(json);
    return parsed;
}

static struct kt_profile sample_merge(void)
{
    return merged((struct kt_profile[]){sample_full(), sample_full(), sample_hostile()}, 3);
}

static struct kt_profile (*const samples[])(void) = {sample_empty, sample_full, sample_hostile,
                                                     sample_merge, sample_training};

START_TEST(writing_what_was_read_gives_the_same_bytes)
{
    profile = samples[_i]();
    char *json = strdup(written(&profile, ".json", NULL));
    char *text = strdup(written(&profile, ".txt", NULL));

    profile = stored(profile);
    ck_assert(strcmp(written(&profile, ".json", NULL), json) == 0);
    ck_assert(strcmp(written(&profile, ".txt", NULL), text) == 0);
    free(json);
    free(text);
}
END_TEST

START_TEST(operations_and_their_events_are_stored_apart_from_kernels)
{
    profile = sample_training();
    const char *json = written(&profile, ".json", NULL);
    ck_assert_has(json, "\"host\":{\"gpu_ns\":2000100000,");
    ck_assert_has(json, "\"bytes\":6710886400,\"gbps\":8.388608,"
                        "\"direction\":\"host-to-device\",\"pageable\":true");
    ck_assert_has(json, "\"draws\":700");
    ck_assert_has(json, "\"calls_per_step\":4,\"ns_per_step\":20000000,");
    ck_assert_has(json, "\"calls\":400,\"total_ns\":2000000000,\"self_ns\":2000000000,"
                        "\"operations\":{\"calls\":100,\"total_ns\":800000000,");
    ck_assert_has(json, "\"timeline\":[\n {\"kernel\":1,\"lane\":0,\"start_ns\":9000000,"
                        "\"duration_ns\":1000}]");

    profile = stored(profile);
    ck_assert_str_eq(profile.kernels[profile.events[1].kernel].name, "copy to device");
    ck_assert_uint_eq(kt_dims_bytes(&sample_find(&profile, "copy to device")->shapes->dims),
                      64 << 20);
    ck_assert_double_eq(profile.scopes.nodes[1].host_ns, 5e9);
    ck_assert_str_eq(profile.activity.idle[1].call, "cuMemAlloc");
}
END_TEST

START_TEST(a_report_from_before_operations_does_not_claim_to_have_none)
{
    ck_assert(parse_quoted(WITH("'x':0")) && profile.operations_unknown);
    ck_assert_lacks(written(&profile, ".json", NULL), "\"operations\"");
    ck_assert(parse_quoted(WITH("'operations':[]")) && !profile.operations_unknown);
    ck_assert_has(written(&profile, ".json", NULL), "\"operations\":[]");
}
END_TEST

START_TEST(steps_with_only_a_count_take_in_every_call)
{
    ck_assert(parse_quoted(WITH("'steps':{'count':2,'source':'later'}")));
    ck_assert_int_eq(profile.steps.source, KT_STEPS_UNKNOWN);
    ck_assert_has(written(&profile, ".json", NULL), "\"calls_per_step\":1,\"ns_per_step\":5,");
}
END_TEST

START_TEST(counts_past_2_to_the_53_are_exact)
{
    profile = sample_empty();
    sample_add(&profile, (struct sample_calls){"k", (UINT64_C(1) << 53) + 1});
    profile = stored(profile);
    ck_assert_uint_eq(profile.kernels->stats.calls, (UINT64_C(1) << 53) + 1);
}
END_TEST

START_TEST(a_token_may_lie_across_any_two_reads)
{
    static const char report[] = "{\"kernels\":[{\"name\":\"\\ud83d\\ude00核\",\"api\":\"cuda\","
                                 "\"device\":0,\"calls\":1.2e+1,"
                                 "\"timed\":12,\"total_ns\":125e-1}],\"x\":null,\"format\":1.0,"
                                 "\"devices\":[{\"name\":\"d\"}]}";
    enum { READ_BYTES = 16384 };
    static char text[READ_BYTES + sizeof report];

    for (size_t before = 1; before < sizeof report; before++) {
        sprintf(text, "%*s%s", (int)(READ_BYTES - before), "", report);
        ck_assert_msg(parse(text), "%zu: %s", before, error.message);
        ck_assert_str_eq(profile.kernels->name, "😀核");
        ck_assert_uint_eq(profile.kernels->stats.calls, 12);
        ck_assert_double_eq(profile.kernels->stats.total_ns, 12.5);
    }
}
END_TEST

START_TEST(a_report_cut_anywhere_is_called_truncated)
{
    struct kt_profile whole = sample_hostile();
    const char *json = written(&whole, ".json", NULL);

    for (size_t bytes = 1; bytes + 1 < strlen(json); bytes += bytes < 800 ? 1 : 37) {
        ck_assert(!parse_report(json, bytes, &profile, &error));
        ck_assert_has(error.message, "truncated");
    }
    kt_profile_free(&whole);
}
END_TEST

static const char *const refusals[][2] = {
    {WITH("'operations':[{" ROW "}]"), "operations[0].kind: missing"},
    {WITH("'operations':[{" ROW ",'kind':'copy','sites':[{'scope':4,'calls':2,'total_ns':10}]}]"),
     "operations[0].sites: there is no scope 4"},
    {WITH("'operation_timeline':[{'operation':0,'start_ns':1,'duration_ns':1}]"),
     "operation_timeline[0].operation: there is no operation 0"},
    {WITH("'steps':{'count':2,'measured':3}"), "steps.measured: more than the 2 steps that ran"},
    {WITH("'activity':{'wall_ns':2,'busy_ns':1,'idle':[{'cause':'host'}]}"),
     "activity.idle[0].total_ns: missing"},
    {"", "empty"},
    {"ktrace: train, pid 1", "a text report"},
    {"\xff\xfe{", "UTF-16"},
    {"[1]", "does not start with {"},
    {"{}", "it has no \"format\""},
    {"{'format':1}", "it has no \"kernels\""},
    {"{'format':'1'}", "\"format\" is not the number 1"},
    {"{'kernels':[{'new':1}],'format':2}", "format 2 is newer"},
    {"{'kernels':[{'new':1}],'format':1}", "kernels[0].name: missing"},
    {"{'format':1 'kernels':[]}", "not valid JSON at byte 13"},
    {"{format:1}", "expected a quoted key"},
    {WITH("'x':[1 2]"), "expected , or ]"},
    {WITH("'x':0") "{}", "more text after the report"},
    {WITH("'x':[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["), "nested deeper than the limit of 32"},
    {WITH("'kernels':[]"), "\"kernels\" is given twice"},
    {WITH("'notes':{}"), "notes: expected an array"},
    {WITH("'host':[]"), "host: expected an object"},
    {WITH("'notes':[null]"), "notes[0]: missing"},
    {WITH("'process':{'finished':1}"), "process.finished: expected true or false"},
    {WITH("'scopes':[{'name':''},{'name':'a','parent':1}]"),
     "scopes[1].parent: 1 is not an earlier"},
    {WITH("'timeline':[{'kernel':1,'start_ns':0,'duration_ns':0}]"), "there is no kernel 1"},
    {WITH_KERNEL("'name':'a\\u0000b'"), "kernels[0].name: holds a NUL"},
    {WITH_KERNEL("'api':7"), "kernels[0].api: expected a string"},
    {WITH_KERNEL("'sites':[{'level':'nano'}]"), "sites[0].level: expected one of whole, macro"},
    {WITH_KERNEL("'sites':{}"), "kernels[0].sites: expected an array"},
    {WITH_KERNEL("'sites':[{'calls':1},null]"), "kernels[0].sites[1]: missing"},
    {WITH_KERNEL("'sites':[{'calls':1}]"), "kernels[0].sites: add up to 1 calls"},
    {WITH_KERNEL("'tags':[{} {}]"), "expected , or ]"},
    {START "'kernels':[{" ROW "},7]}", "kernels[1]: expected an object"},
    {WITH_KERNEL("'device':1"), "there is no device 1"},
    {WITH_KERNEL("'calls':'2'"), "kernels[0].calls: expected a number"},
    {WITH_KERNEL("'calls':-2"), "-2 is not between 0 and"},
    {WITH_KERNEL("'calls':2.5"), "2.5 is not a whole number"},
    {WITH_KERNEL("'calls':99999999999999999999999"), "is not between"},
    {WITH_KERNEL("'total_ns':1e999"), "total_ns: inf is not between"},
    {WITH_KERNEL("'total_ns':NaN"), "total_ns: nan is not between"},
    {WITH_KERNEL("'total_ns':null"), "total_ns: missing"},
    {WITH_KERNEL("'timed':3"), "than the 2 that ran"},
    {WITH_KERNEL("'min_ns':5,'max_ns':4"), "min_ns is above max_ns"},
    {WITH_KERNEL("'histogram':[5]"), "expected pairs"},
    {WITH_KERNEL("'histogram':[5,1,4,1]"), "histogram[2]: below the bucket before it"},
    {WITH_KERNEL("'shapes':[{'calls':1,'timed':0}]"), "shapes: add up to 1 calls"},
    {WITH_KERNEL("'shapes':[{'calls':2,'timed':2,'total_ns':20}]"), "shapes: add up to 20 ns"},
    {WITH_KERNEL("'shapes':[{'calls':2,'timed':1,'total_ns':10}]"), "shapes: have 1 readings"},
    {WITH_KERNEL("'shapes':[{'grid':[1]}]"), "kernels[0].shapes[0].grid: expected 3 numbers"},
    {WITH_KERNEL("'sites':[{'calls':2,'total_ns':10,'scope':4}]"), "there is no scope 4"},
    {WITH_KERNEL("'sites':[{'calls':2,'total_ns':10,'stack':4}]"), "there is no stack 4"},
    {WITH_KERNEL("'spread':{'ranks':1}"), "names a rank"},
    {START "'kernels':[{" ROW ",'calls':9e18},{" ROW ",'calls':9e18}]}", "add up to more than"},
};

START_TEST(a_refusal_names_the_cause)
{
    ck_assert(!parse_quoted(refusals[_i][0]));
    ck_assert_has(error.message, refusals[_i][1]);
    ck_assert_ptr_null(profile.kernels);
}
END_TEST

static const struct {
    const char *start, *repeated;
    size_t times;
    const char *end, *cause;
} oversized[] = {
    {"{'format':1,'devices':[", "{'name':'d'},", 65, "", "more devices than the limit of 64"},
    {"{'x':{'y':'", "{{{{{{{{", 1 << 17, "'}}", "one entry is larger than the limit"},
};

START_TEST(input_past_a_limit_is_refused)
{
    char *text = malloc(strlen(oversized[_i].repeated) * oversized[_i].times + 100);
    char *end = stpcpy(text, oversized[_i].start);
    for (size_t i = 0; i < oversized[_i].times; i++)
        end = stpcpy(end, oversized[_i].repeated);
    stpcpy(end, oversized[_i].end);

    ck_assert(!parse_quoted(text));
    ck_assert_has(error.message, oversized[_i].cause);
    free(text);
}
END_TEST

START_TEST(a_tree_too_deep_to_walk_is_refused)
{
    struct kt_profile deep = sample_empty();
    for (uint32_t parent = 0; parent <= KT_MAX_REPORT_TREE_DEPTH; parent++)
        sample_node(&deep.stacks, parent, "f");

    ck_assert(!parse(written(&deep, ".json", NULL)));
    ck_assert_has(error.message, "stacks[1025]: nested deeper");
    kt_profile_free(&deep);
}
END_TEST

/* The rest of the file is a hole, which takes no room. */
static const char *refusal_of_huge(const char *start)
{
    char path[] = "/tmp/ktrace-test-XXXXXX";
    int descriptor = mkstemp(path);
    ck_assert_int_eq(write(descriptor, start, strlen(start)), strlen(start));
    ck_assert_int_eq(ftruncate(descriptor, KT_MAX_ENTRY_BYTES + 1), 0);
    close(descriptor);

    ck_assert(!kt_report_read(path, &profile, &error));
    unlink(path);
    return error.message;
}

START_TEST(a_huge_file_is_read_only_if_it_starts_as_a_report)
{
    ck_assert_has(refusal_of_huge("{\"traceEvents\":["), "larger than 512 MiB, and does not start");
    ck_assert_has(refusal_of_huge(""), "binary");
    ck_assert_has(refusal_of_huge("{\"format\":1,\"x\":[1,2]"), "not valid JSON at byte 22");
}
END_TEST

START_TEST(a_kernel_may_have_more_sites_and_a_longer_name_than_one_entry_may)
{
    enum { COMMAS = 6000000, SITES = 260000 };
    static const char site[] =
        "{'scope':0,'stack':0,'calls':1,'level':'whole','work':{'flops':2}},";
    char *text = malloc(COMMAS + SITES * sizeof site + 200);
    char *end = stpcpy(text, START "'kernels':[{'sites':[");

    for (size_t i = 0; i < SITES; i++)
        end = stpcpy(end, site);
    end = stpcpy(end - 1, "],'api':'cuda','device':0,'calls':260000,'timed':0,'name':'");
    stpcpy((char *)memset(end, ',', COMMAS) + COMMAS, "'}]}");

    ck_assert_msg(parse_quoted(text), "%s", error.message);
    ck_assert_uint_eq(strlen(profile.kernels->name), COMMAS);
    ck_assert_double_eq(profile.kernels->sites->work.flops, 2 * SITES);
    free(text);
}
END_TEST

START_TEST(a_missing_or_unreadable_file_is_refused)
{
    const char *path = "/nonexistent/report.json";
    ck_assert(!kt_report_read(path, &profile, &error));
    ck_assert_str_eq(error.message, "No such file or directory");
    ck_assert(!kt_report_read(".", &profile, &error));
    ck_assert_str_eq(error.message, "Is a directory");
}
END_TEST

START_TEST(a_kernel_without_shapes_or_sites_gets_one_of_each)
{
    ck_assert_msg(parse_quoted(WITH_KERNEL("'api':'CUDA','kind':null")), "%s", error.message);
    ck_assert_str_eq(profile.kernels->id, "k");
    ck_assert_uint_eq(profile.kernels->shapes->stats.calls, 2);
    ck_assert_double_eq(profile.kernels->sites->total_ns, 10);
    ck_assert(profile.process.finished && profile.process.rank == -1);
}
END_TEST

static bool read_number(const char *path, struct kt_profile *result, struct kt_error *refusal)
{
    *result = (struct kt_profile){.process.program = strdup(path)};
    return strcmp(path, "3") != 0 || kt_fail(refusal, "three");
}

START_TEST(reading_ahead_keeps_the_order_and_can_stop_early)
{
    char *paths[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8"};
    struct kt_read_ahead reader = {paths, KT_LENGTH(paths), read_number};

    for (size_t i = 0; i < 7; i++) {
        ck_assert(kt_read_ahead_next(&reader, &profile, &error) == (i != 3));
        ck_assert_str_eq(profile.process.program, paths[i]);
        ck_assert_str_eq(error.message, i == 3 ? "three" : "");
        kt_profile_free(&profile);
    }
    kt_read_ahead_stop(&reader);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, writing_what_was_read_gives_the_same_bytes, 0, KT_LENGTH(samples));
    tcase_add_test(tests, operations_and_their_events_are_stored_apart_from_kernels);
    tcase_add_test(tests, a_report_from_before_operations_does_not_claim_to_have_none);
    tcase_add_test(tests, steps_with_only_a_count_take_in_every_call);
    tcase_add_test(tests, counts_past_2_to_the_53_are_exact);
    tcase_add_test(tests, a_token_may_lie_across_any_two_reads);
    tcase_add_test(tests, a_report_cut_anywhere_is_called_truncated);
    tcase_add_loop_test(tests, a_refusal_names_the_cause, 0, KT_LENGTH(refusals));
    tcase_add_loop_test(tests, input_past_a_limit_is_refused, 0, KT_LENGTH(oversized));
    tcase_add_test(tests, a_tree_too_deep_to_walk_is_refused);
    tcase_add_test(tests, a_huge_file_is_read_only_if_it_starts_as_a_report);
    tcase_add_test(tests, a_kernel_may_have_more_sites_and_a_longer_name_than_one_entry_may);
    tcase_add_test(tests, a_missing_or_unreadable_file_is_refused);
    tcase_add_test(tests, a_kernel_without_shapes_or_sites_gets_one_of_each);
    tcase_add_test(tests, reading_ahead_keeps_the_order_and_can_stop_early);
}
