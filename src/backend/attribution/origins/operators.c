#include "backend/attribution/origins/operators.h"

#include "base/hash.h"

#include <stdio.h>

#define NAMESPACE "aten::"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A function is named for an operator and its overload, with only "_" between them. Most overloads
 * start with a capital. These are the words of the others that are in common use. */
/* clang-format off */
static const char *const overload_words[] = {
    "_center", "_correction", "_decimals", "_deprecated", "_device", "_dim", "_dim_max", "_dim_min",
    "_dims", "_dtype", "_dtype_layout", "_float", "_generator", "_grad_input", "_input", "_int",
    "_low", "_memory_format", "_msg", "_no_stats", "_other", "_out", "_out_mode", "_output", "_p",
    "_padding", "_padding_idx", "_periodic", "_self", "_src", "_stable", "_start", "_start_step",
    "_tensor_lr", "_two", "_unary", "_using_ints", "_value", "_values", "_vec",
};
/* clang-format on */

static size_t without_last_overload_word(const char *name, size_t length)
{
    size_t longest = 0;

    for (size_t i = 0; i < KT_LENGTH(overload_words); i++) {
        size_t word = strlen(overload_words[i]);
        if (word < length && word > longest &&
            memcmp(name + length - word, overload_words[i], word) == 0)
            longest = word;
    }
    return length - longest;
}

static size_t without_overload(const char *name, size_t length)
{
    for (size_t i = 1; i + 1 < length; i++) {
        bool ends_in_place = name[i - 1] == '_' && i > 1 && name[i + 1] != '_';
        if (name[i] == '_' && (ends_in_place || strchr(CAPITALS, name[i + 1])))
            length = i;
    }
    for (size_t before = 0; length != before;) {
        before = length;
        length = without_last_overload_word(name, length);
    }
    return length;
}

/* The length of what stands between the two; 0 unless the function is of that form. */
static size_t between(const char *function, const char *start, const char *end)
{
    size_t length = strlen(function), ends = strlen(start) + strlen(end);
    bool matches = length > ends && kt_starts_with(function, start) &&
                   strcmp(function + length - strlen(end), end) == 0;
    return matches ? length - ends : 0;
}

bool kt_operator_of_function(const char *function, char name[KT_OPERATOR_BYTES])
{
    static const char start[] = "at::_ops::";
    size_t length = between(function, start, "::call");

    if (length) {
        const char *found = function + strlen(start);
        snprintf(name, KT_OPERATOR_BYTES, NAMESPACE "%.*s", (int)without_overload(found, length),
                 found);
    }
    return length;
}

bool kt_node_of_function(const char *function, char name[KT_OPERATOR_BYTES])
{
    static const char *const starts[] = {"torch::autograd::generated::", "torch::autograd::"};

    for (size_t i = 0; i < KT_LENGTH(starts); i++) {
        size_t length = between(function, starts[i], "::apply");
        if (length) {
            snprintf(name, KT_OPERATOR_BYTES, "%.*s", (int)length, function + strlen(starts[i]));
            return true;
        }
    }
    return false;
}

/* PyTorch names the node of "_log_softmax" LogSoftmaxBackward0, and that of "nll_loss_forward"
 * NllLossBackward0. */
uint64_t kt_derivative_key(const char *name)
{
    const char *start = kt_starts_with(name, NAMESPACE) ? name + strlen(NAMESPACE) : name;
    const char *end = strstr(start, start == name ? "Backward" : "_forward");
    uint64_t key = 1;

    for (const char *at = start; *at && at != end; at++)
        if (*at != '_')
            key = kt_hash(&(char){(char)(*at | ' ')}, 1, key);
    return key | 1;
}
