/* Tells PyTorch's operators from the names of its C++ functions. */
#pragma once

#include "base/base.h"

enum { KT_OPERATOR_BYTES = 96 };

/* "at::_ops::add__Tensor::call" gives "aten::add_". False for any other function. */
bool kt_operator_of_function(const char *function, char name[KT_OPERATOR_BYTES]);

/* "torch::autograd::generated::MmBackward0::apply" gives "MmBackward0". Likewise. */
bool kt_node_of_function(const char *function, char name[KT_OPERATOR_BYTES]);

/* The same for an operator and for its node in the backward pass, and never 0. */
uint64_t kt_derivative_key(const char *name);
