#include "report/analysis/largest_nodes.h"

#include <stdlib.h>

struct scales {
    const struct kt_node_total *totals;
    double *weights; /* The most GPU time or host time of a node or of any below it. */
};

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct scales *scales = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = kt_descending(scales->weights[a], scales->weights[b]);
    return order ? order : (a > b) - (a < b);
}

static int compare_totals(const void *left, const void *right, void *context)
{
    const struct scales *scales = context;
    int order = kt_descending(scales->totals[*(const uint32_t *)left].total_ns,
                              scales->totals[*(const uint32_t *)right].total_ns);
    return order ? order : compare_weights(left, right, context);
}

static void choose(struct kt_largest_nodes *largest, const struct kt_tree *tree, size_t most,
                   struct scales scales)
{
    for (size_t node = tree->count; node-- > 1;) {
        double *weight = &scales.weights[node], *parent = &scales.weights[tree->nodes[node].parent];
        *weight = fmax(*weight, fmax(scales.totals[node].total_ns, tree->nodes[node].host_ns));
        *parent = fmax(*parent, *weight);
        if (scales.totals[node].calls || *weight > 0)
            largest->nodes[largest->count++] = (uint32_t)node;
    }
    largest->shown = largest->count < most ? largest->count : most;
    qsort_r(largest->nodes, largest->count, sizeof *largest->nodes, compare_weights, &scales);
    qsort_r(largest->nodes, largest->shown, sizeof *largest->nodes, compare_totals, &scales);
}

bool kt_largest_nodes_make(struct kt_largest_nodes *largest, const struct kt_profile *profile,
                           const struct kt_tree *tree, size_t most)
{
    double *weights = calloc(tree->count + 1, sizeof *weights);

    *largest = (struct kt_largest_nodes){kt_tree_totals(profile, tree),
                                         calloc(tree->count + 1, sizeof *largest->nodes)};
    bool made = weights && largest->totals && largest->nodes;
    if (made && largest->totals[0].calls)
        choose(largest, tree, most, (struct scales){largest->totals, weights});
    free(weights);
    return made;
}

void kt_largest_nodes_free(struct kt_largest_nodes *largest)
{
    free(largest->totals);
    free(largest->nodes);
}
