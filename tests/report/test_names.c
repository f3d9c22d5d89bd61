/* Units, safe text and shortened names. */
#include "report/names/safe.h"
#include "report/names/shorten.h"
#include "report/names/simplify.h"
#include "report/units.h"
#include "sample.h"

#include <math.h>

START_TEST(units_suit_each_value)
{
    ck_assert_str_eq(kt_duration(0).text, "0 ns");
    ck_assert_str_eq(kt_duration(999.4).text, "999 ns");
    ck_assert_str_eq(kt_duration(999.6).text, "1.00 us");
    ck_assert_str_eq(kt_duration(9996).text, "10.0 us");
    ck_assert_str_eq(kt_duration(999600).text, "1.00 ms");
    ck_assert_str_eq(kt_duration(-4210).text, "-4.21 us");
    ck_assert_str_eq(kt_duration(3000e9).text, "3000 s");
    ck_assert_str_eq(kt_duration(604800e9).text, "168 h");
    ck_assert_str_eq(kt_duration(NAN).text, "-");
    ck_assert_str_eq(kt_count(999).text, "999");
    ck_assert_str_eq(kt_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    ck_assert_str_eq(kt_percent(0.0001).text, "<0.1%");
    ck_assert_str_eq(kt_percent(1).text, "100.0%");
    ck_assert_str_eq(kt_percent(25).text, "2500%");
    ck_assert_str_eq(kt_bytes(49152).text, "48.0 KiB");
    ck_assert_str_eq(kt_scaled(0.25).text, "0.250");
    ck_assert_str_eq(kt_scaled(12.3e6).text, "12.3 M");
}
END_TEST

static const char *const safe_forms[][2] = {
    {"plain %n \"é\" 核 😀", "plain %n \"é\" 核 😀"},
    {"a\nb\tc\r\x1b[2J\x7f", "a\\nb\\tc\\r\\x1b[2J\\x7f"},
    {"\xc2\x9b \xe2\x80\xae\xe2\x80\xac \xe2\x80\xa8", "\\u009b \\u202e\\u202c \\u2028"},
    {"cut \xe6\xa0", "cut \\xe6\\xa0"},
    {"overlong \xc0\xaf", "overlong \\xc0\\xaf"},
    {"surrogate \xed\xa0\x80", "surrogate \\xed\\xa0\\x80"},
    {"too high \xf4\x90\x80\x80", "too high \\xf4\\x90\\x80\\x80"},
};

START_TEST(safe_text_spells_out_controls_and_invalid_bytes)
{
    char *safe = kt_safe_copy(safe_forms[_i][0]);
    ck_assert_str_eq(safe, safe_forms[_i][1]);
    free(safe);
}
END_TEST

START_TEST(width_counts_terminal_columns)
{
    ck_assert_uint_eq(kt_text_width("a核e\xcc\x81"), 4);
    ck_assert_uint_eq(kt_text_fit("a核核", 4), strlen("a核"));
}
END_TEST

static const char *const families[][2] = {
    {"void at::native::(anonymous namespace)::reduce<4, f<int> >(int, g(*)())",
     "at::native::reduce"},
    {"saxpy(int, float*)", "saxpy"},
    {"matmul_f16 [0=64, 1=2]", "matmul_f16"},
    {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int, 7>(Params)",
     "internal::gemvx::kernel"},
    {"main", "main"},
    {"<other>", "<other>"},
};

START_TEST(a_family_is_the_name_without_its_arguments)
{
    char *family = kt_name_family(families[_i][0]);
    ck_assert_str_eq(family, families[_i][1]);
    free(family);
}
END_TEST

static const char *const short_forms[][2] = {
    {"void fits<int>(float*)", "void fits<int>(float*)"},
    {"void ns::add<float>(float const*, float const*, float*, long)", "ns::add<float>"},
    {"void at::native::fill<c10::Half, std::array<char*, 1ul> >(int)",
     "fill<Half,array<char*,1ul>>"},
    {"void k<at::silu(at::Iter&)::{lambda()#1}::operator()() const::{lambda(float)#2}>(int)",
     "k<silu{float}>"},
    {"std::enable_if<!(false), void>::type cublas::internal::gemvx::kernel<int, int, __half>(int)",
     "gemvx::kernel<int,int,__half>"},
    {"a_very_long_name_that_has_nothing_to_leave_out", "a_very_long_name_that_has_nothing_to_..."},
};

START_TEST(a_name_loses_what_says_least_first)
{
    char *label = kt_shorten(short_forms[_i][0], 40);
    ck_assert_str_eq(label, short_forms[_i][1]);
    free(label);
}
END_TEST

START_TEST(long_templates_that_differ_at_the_end_show_the_difference)
{
    static char texts[2][6200];
    for (size_t i = 0; i < 2; i++) {
        char *end = stpcpy(texts[i], "void cutlass::device_kernel<");
        while (end - texts[i] < 6000)
            end = stpcpy(end, "cute::C<128>, ");
        stpcpy(end, i ? "Causal>(Params)" : "Window>(Params)");
    }
    char **labels = kt_shorten_names((const char *[]){texts[0], texts[1]}, sizeof(char *), 2, 40);

    ck_assert_str_eq(labels[0], "device_kernel<C<128>,C<128>...Window>");
    ck_assert_str_eq(labels[1], "device_kernel<C<128>,C<128>...Causal>");
    kt_names_free(labels);
}
END_TEST

START_TEST(the_rarest_word_is_shown_even_when_labels_already_differ)
{
    const char *names[] = {
        "elementwise_kernel<128, 2, shared_by_all_the_names<direct_copy<float> > >",
        "elementwise_kernel<256, 4, shared_by_all_the_names<MulFunctor<float> > >",
    };
    char **labels = kt_shorten_names(names, sizeof *names, 2, 48);

    ck_assert_has(labels[0], "elementwise_kernel<128");
    ck_assert_has(labels[0], "direct_copy");
    ck_assert_has(labels[1], "MulFunctor");
    kt_names_free(labels);
}
END_TEST

#define WRAPPED(wrapper, type, operation)                                                     \
    "void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<" wrapper \
    "<" type ", " type ", " operation " > >, std::array<char*, 3ul> >(int)"

START_TEST(a_wrapped_operation_is_shown_at_any_width_with_what_tells_it_apart)
{
    const char *names[] = {
        WRAPPED("BinaryFunctor", "c10::BFloat16", "MulFunctor<float>"),
        WRAPPED("BinaryFunctor", "float", "MulFunctor<float>"),
        WRAPPED("BUnaryFunctor", "float", "MulFunctor<float>"),
        WRAPPED("BinaryFunctor", "long", "DivFunctor<long>"),
    };
    char **labels = kt_shorten_names(names, sizeof *names, 4, 60);
    ck_assert_str_eq(labels[0], "elementwise_kernel<...MulFunctor,BFloat16>");
    ck_assert_str_eq(labels[1], "elementwise_kernel<...MulFunctor,float,BinaryFunctor>");
    ck_assert_str_eq(labels[2], "elementwise_kernel<...MulFunctor,float,BUnaryFunctor>");
    ck_assert_str_eq(labels[3], "elementwise_kernel<...DivFunctor,long>");
    kt_names_free(labels);

    for (size_t columns = 30; columns < 60; columns++) {
        labels = kt_shorten_names(names, sizeof *names, 4, columns);
        for (size_t i = 0; i < 3; i++) {
            ck_assert_has(labels[i], "MulFunctor");
            ck_assert_uint_le(strlen(labels[i]), columns);
            ck_assert_str_ne(labels[i], labels[(i + 1) % 3]);
        }
        kt_names_free(labels);
    }
}
END_TEST

START_TEST(overloads_show_the_parameter_that_differs)
{
    const char *names[] = {"void scale(int, int, int, int, int, int, int, float*)",
                           "void scale(int, int, int, int, int, int, int, double*)"};
    char **labels = kt_shorten_names(names, sizeof *names, 2, 40);

    ck_assert_has(labels[0], "float*");
    ck_assert_has(labels[1], "double*");
    kt_names_free(labels);
}
END_TEST

START_TEST(random_names_fit_and_stay_distinct)
{
    static const char *const pieces[] = {
        "void ", "ns::",     "kernel", "<",  ">", "(",          ")",    ", ",     "_",
        "核",    "\xcc\x81", "\xff",   "\n", "7", "::{lambda(", ")#1}", " array", " ReduceOp "};
    enum { COUNT = 120, PIECES = 60 };
    static char texts[COUNT][PIECES * 16];
    const char *names[COUNT];
    unsigned seed = (unsigned)_i;
    size_t columns = KT_SHORTEST_NAME + (size_t)_i * 3, chosen[PIECES];

    for (size_t j = 0; j < PIECES; j++)
        chosen[j] = (size_t)rand_r(&seed) % KT_LENGTH(pieces);
    for (size_t i = 0; i < COUNT; i++) {
        char *end = texts[i];
        chosen[rand_r(&seed) % PIECES] = (size_t)rand_r(&seed) % KT_LENGTH(pieces);
        for (size_t j = 0; j < PIECES; j++)
            end = stpcpy(end, pieces[chosen[j]]);
        names[i] = texts[i];
    }
    char **labels = kt_shorten_names(names, sizeof *names, COUNT, columns);

    for (size_t i = 0; i < COUNT; i++) {
        char *safe = kt_safe_copy(labels[i]);
        ck_assert_str_eq(safe, labels[i]);
        ck_assert_uint_le(kt_text_width(labels[i]), columns);
        free(safe);
        for (size_t j = 0; j < i; j++)
            if ((strcmp(names[i], names[j]) == 0) != (strcmp(labels[i], labels[j]) == 0))
                ck_abort_msg("%s and %s became %s and %s", names[i], names[j], labels[i],
                             labels[j]);
    }
    kt_names_free(labels);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, units_suit_each_value);
    tcase_add_loop_test(tests, safe_text_spells_out_controls_and_invalid_bytes, 0,
                        KT_LENGTH(safe_forms));
    tcase_add_test(tests, width_counts_terminal_columns);
    tcase_add_loop_test(tests, a_family_is_the_name_without_its_arguments, 0, KT_LENGTH(families));
    tcase_add_loop_test(tests, a_name_loses_what_says_least_first, 0, KT_LENGTH(short_forms));
    tcase_add_test(tests, long_templates_that_differ_at_the_end_show_the_difference);
    tcase_add_test(tests, the_rarest_word_is_shown_even_when_labels_already_differ);
    tcase_add_test(tests, a_wrapped_operation_is_shown_at_any_width_with_what_tells_it_apart);
    tcase_add_test(tests, overloads_show_the_parameter_that_differs);
    tcase_add_loop_test(tests, random_names_fit_and_stay_distinct, 0, 30);
}
