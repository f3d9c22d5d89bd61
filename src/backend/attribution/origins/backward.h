/* Gives modules to the backward pass, whose thread runs none. A node's time is shared among the
 * modules that ran its operator in the forward pass, by their time in it. */
#pragma once

#include "base/base.h"

/* The key of work that belongs to no operator of the forward pass, such as adding up gradients. It
 * is shared among the outermost modules. */
enum { KT_WHOLE_MODEL = 0 };

struct kt_module_share {
    uint64_t key;       /* From kt_derivative_key(). */
    const char *module; /* NULL outside modules. */
    double ns;
};

/* Starts all zero. Its owner frees the items. */
struct kt_forward_pass {
    struct kt_module_share *items;
    size_t count;
};

/* False when there is no memory. */
bool kt_forward_pass_add(struct kt_forward_pass *pass, struct kt_module_share share);

/* After the last of those. */
void kt_forward_pass_finish(struct kt_forward_pass *pass);

/* The shares for a key, or else for the whole model, as a part of `pass`. There may be none. */
struct kt_forward_pass kt_forward_pass_of(const struct kt_forward_pass *pass, uint64_t key);
