/* GPU time by scope or by call stack, as an indented tree of the largest nodes. */
#include "report/derive.h"
#include "report/formats/text/sections.h"

#include <math.h>
#include <stdlib.h>

struct walk {
    const struct kt_tree *tree;
    const struct kt_node_total *totals;
    bool of_scopes;
    /* By which a node earns its row: the most GPU time or host time of it or a descendant. */
    double *weights;
    uint32_t *nodes; /* Those with calls or host time, heaviest first: a parent before a child. */
    size_t count, shown_count;
    struct kt_table table;
};

static int compare_weights(const void *left, const void *right, void *weights)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = kt_descending(((const double *)weights)[a], ((const double *)weights)[b]);
    return order ? order : (a > b) - (a < b);
}

static int compare_totals(const void *left, const void *right, void *context)
{
    const struct walk *walk = context;
    int order = kt_descending(walk->totals[*(const uint32_t *)left].total_ns,
                              walk->totals[*(const uint32_t *)right].total_ns);
    return order ? order : compare_weights(left, right, walk->weights);
}

static void add_row(struct walk *walk, const struct kt_node *node, struct kt_node_total total,
                    size_t depth)
{
    double ns = total.has_total || !total.calls ? total.total_ns : NAN;
    bool has_host = node->host_ns > 0, has_mean = node->entries > 0;

    kt_table_add(
        &walk->table, node->name, depth * (walk->of_scopes ? 2 : 1),
        "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", kt_percent(ns / walk->totals[0].total_ns).text,
        kt_total_figure(ns, total.estimated).text, has_host ? kt_duration(node->host_ns).text : "",
        total.self_ns > 0 ? kt_duration(total.self_ns).text : "", kt_count(total.calls).text,
        has_mean ? kt_count(node->entries).text : "",
        has_mean ? kt_duration(ns / (double)node->entries).text : "",
        has_mean && has_host ? kt_duration(node->host_ns / (double)node->entries).text : "");
}

static void add_children(struct walk *walk, uint32_t parent, size_t depth)
{
    for (size_t i = 0; i < walk->shown_count; i++) {
        uint32_t node = walk->nodes[i];
        if (walk->tree->nodes[node].parent != parent)
            continue;
        add_row(walk, &walk->tree->nodes[node], walk->totals[node], depth);
        add_children(walk, node, depth + 1);
    }
}

static void add_remainder(struct walk *walk)
{
    struct kt_node_total rest = walk->totals[0];
    rest.total_ns = rest.self_ns;
    for (size_t i = 0; i < walk->count; i++)
        if (!walk->tree->nodes[walk->nodes[i]].parent)
            rest.calls -= walk->totals[walk->nodes[i]].calls;
    if (rest.calls)
        add_row(walk, &(struct kt_node){walk->of_scopes ? KT_UNTAGGED : "<no stack>"}, rest, 0);
}

static void choose_nodes(struct walk *walk, size_t most)
{
    for (size_t node = walk->tree->count; node-- > 1;) {
        double *weight = &walk->weights[node];
        double *parent = &walk->weights[walk->tree->nodes[node].parent];
        *weight = fmax(*weight, fmax(walk->totals[node].total_ns, walk->tree->nodes[node].host_ns));
        *parent = fmax(*parent, *weight);
        if (walk->totals[node].calls || *weight > 0)
            walk->nodes[walk->count++] = (uint32_t)node;
    }
    walk->shown_count = kt_least(walk->count, most);
    qsort_r(walk->nodes, walk->count, sizeof *walk->nodes, compare_weights, walk->weights);
    qsort_r(walk->nodes, walk->shown_count, sizeof *walk->nodes, compare_totals, walk);
}

static bool put_nodes(struct walk *walk, size_t most, const struct kt_text_page *page)
{
    choose_nodes(walk, most);
    if (!walk->count || !walk->totals[0].calls)
        return true;

    add_children(walk, 0, 0);
    add_remainder(walk);
    bool written = kt_table_put(&walk->table, walk->of_scopes ? "GPU scopes" : "Call stacks", page);
    if (walk->count > walk->shown_count)
        fprintf(page->out, "(%s smaller ones are in the .json, .html and .folded reports)\n",
                kt_count(walk->count - walk->shown_count).text);
    return written;
}

bool kt_put_tree(const struct kt_profile *profile, const struct kt_tree *tree, size_t most,
                 const struct kt_text_page *page)
{
    struct kt_node_total *totals = kt_tree_totals(profile, tree);
    struct walk walk = {tree, totals, tree == &profile->scopes,
                        calloc(tree->count + 1, sizeof *walk.weights),
                        calloc(tree->count + 1, sizeof *walk.nodes)};

    walk.table.titles =
        walk.of_scopes
            ? "Share\tTotal\tHost\t???Self\t???GPU calls\t??Entered\t?Mean\t?Host mean\tScope"
            : "Share\tTotal\t\t??Self\t?GPU calls\t\t\t\tFunction";
    bool written = totals && walk.weights && walk.nodes && put_nodes(&walk, most, page);
    free(totals);
    free(walk.weights);
    free(walk.nodes);
    return written;
}
