#include "backend/attribution/origins/operators.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *overload, *op, *node;
} operators[] = {
    {"mm", "aten::mm", "MmBackward0"},
    {"mm_out", "aten::mm"},
    {"add_Tensor", "aten::add", "AddBackward0"},
    {"add__Tensor", "aten::add_", "AddBackward1"},
    {"relu_", "aten::relu_", "ReluBackward0"},
    {"bernoulli__float", "aten::bernoulli_"},
    {"__and___Tensor", "aten::__and__"},
    {"sum_dim_IntList", "aten::sum", "SumBackward1"},
    {"mean_dim", "aten::mean"},
    {"to_dtype_layout", "aten::to"},
    {"where_self", "aten::where"},
    {"_to_copy", "aten::_to_copy", "ToCopyBackward0"},
    {"_foreach_mul__Scalar", "aten::_foreach_mul_"},
    {"_log_softmax", "aten::_log_softmax", "LogSoftmaxBackward0"},
    {"_log_softmax_backward_data", "aten::_log_softmax_backward_data"},
    {"nll_loss_forward", "aten::nll_loss_forward", "NllLossBackward0"},
    {"max_pool2d_with_indices", "aten::max_pool2d_with_indices", "MaxPool2DWithIndicesBackward0"},
    {"threshold_backward_grad_input", "aten::threshold_backward"},
};

START_TEST(an_operator_is_named_without_its_overload)
{
    char function[128], name[KT_OPERATOR_BYTES];

    snprintf(function, sizeof function, "at::_ops::%s::call", operators[_i].overload);
    ck_assert(kt_operator_of_function(function, name));
    ck_assert_str_eq(name, operators[_i].op);
    ck_assert(!kt_node_of_function(function, name));
    if (operators[_i].node)
        ck_assert(kt_derivative_key(operators[_i].op) == kt_derivative_key(operators[_i].node));
    ck_assert(kt_derivative_key(operators[_i].op) != kt_derivative_key("BmmBackward0"));
}
END_TEST

START_TEST(only_calls_and_nodes_have_names)
{
    char name[KT_OPERATOR_BYTES];

    ck_assert(!kt_operator_of_function("at::_ops::mm::redispatch", name));
    ck_assert(!kt_operator_of_function("at::_ops::call", name));
    ck_assert(kt_node_of_function("torch::autograd::generated::MmBackward0::apply", name));
    ck_assert_str_eq(name, "MmBackward0");
    ck_assert(kt_node_of_function("torch::autograd::AccumulateGrad::apply", name));
    ck_assert_str_eq(name, "AccumulateGrad");
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("operators");
    TCase *cases = tcase_create("names");

    tcase_add_loop_test(cases, an_operator_is_named_without_its_overload, 0, KT_LENGTH(operators));
    tcase_add_test(cases, only_calls_and_nodes_have_names);
    suite_add_tcase(suite, cases);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
