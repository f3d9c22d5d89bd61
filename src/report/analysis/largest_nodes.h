/* The scopes or stack frames that are worth a row. */
#pragma once

#include "report/derive.h"

struct kt_largest_nodes {
    struct kt_node_total *totals; /* As kt_tree_totals() gives them. */
    /* Those with GPU calls or host time. The first `shown` have the most GPU time or host time, and
     * are in order of their GPU time. Each one's parent comes before it. */
    uint32_t *nodes;
    size_t count, shown;
};

/* False when there is no memory. Free it in either case. */
bool kt_largest_nodes_make(struct kt_largest_nodes *largest, const struct kt_profile *profile,
                           const struct kt_tree *tree, size_t most);
void kt_largest_nodes_free(struct kt_largest_nodes *largest);

/* NAN when its calls have no reading. */
static inline double kt_node_ns(const struct kt_node_total *total)
{
    return total->has_total || !total->calls ? total->total_ns : NAN;
}
