/* GPU time by scope or by call stack, as an indented tree of the largest nodes. */
#include "report/derive.h"
#include "report/formats/overview.h"
#include "report/formats/text/layout.h"
#include "report/formats/text/sections.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NODES = 100 };

struct walk {
    const struct kt_tree *tree;
    const struct kt_node_total *totals;
    bool of_scopes;
    uint32_t *nodes; /* Nodes with calls, largest first: a parent precedes its children. */
    size_t count, shown_count;
    struct kt_table table;
};

static int compare_nodes(const void *left, const void *right, void *totals)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct kt_node_total *total = totals;
    int order = kt_descending(total[a].total_ns, total[b].total_ns);
    return order ? order : (a > b) - (a < b);
}

static void add_row(struct walk *walk, const struct kt_node *node, struct kt_node_total total,
                    size_t depth)
{
    double ns = total.has_total ? total.total_ns : NAN;

    kt_table_add(&walk->table, node->name, depth * (walk->of_scopes ? 2 : 1),
                 "%s\t%s\t%s\t%s\t%s\t%s", kt_percent(ns / walk->totals[0].total_ns).text,
                 kt_total_figure(ns, total.estimated).text,
                 total.self_ns > 0 ? kt_duration(total.self_ns).text : "",
                 kt_count(total.calls).text, node->entries ? kt_count(node->entries).text : "",
                 node->entries ? kt_duration(ns / (double)node->entries).text : "");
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

static bool put_nodes(struct walk *walk, FILE *out)
{
    for (uint32_t node = 1; node < walk->tree->count; node++)
        if (walk->totals[node].calls)
            walk->nodes[walk->count++] = node;
    if (!walk->count)
        return true;

    qsort_r(walk->nodes, walk->count, sizeof *walk->nodes, compare_nodes, (void *)walk->totals);
    walk->shown_count = walk->count < MOST_NODES ? walk->count : MOST_NODES;
    add_children(walk, 0, 0);
    add_remainder(walk);
    bool written = kt_table_put(&walk->table, walk->of_scopes ? "GPU scopes" : "Call stacks", out);
    if (walk->count > walk->shown_count)
        fprintf(out, "(%s smaller ones are in the .json, .html and .folded reports)\n",
                kt_count(walk->count - walk->shown_count).text);
    return written;
}

bool kt_put_tree(const struct kt_profile *profile, const struct kt_tree *tree, FILE *out)
{
    struct kt_node_total *totals = kt_tree_totals(profile, tree);
    struct walk walk = {tree, totals, tree == &profile->scopes,
                        calloc(tree->count + 1, sizeof *walk.nodes)};

    walk.table.titles = walk.of_scopes ? "Share\tTotal\tSelf\tKernel calls\tEntered\tMean\tScope"
                                       : "Share\tTotal\tSelf\tKernel calls\t\t\tFunction";
    bool written = totals && walk.nodes && put_nodes(&walk, out);
    free(totals);
    free(walk.nodes);
    return written;
}
