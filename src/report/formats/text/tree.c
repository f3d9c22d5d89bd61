/* GPU time by scope or by call stack, as an indented tree of the largest nodes. */
#include "report/analysis/largest_nodes.h"
#include "report/formats/text/sections.h"

struct walk {
    const struct kt_tree *tree;
    bool of_scopes;
    struct kt_largest_nodes largest;
    struct kt_table table;
};

static void add_row(struct walk *walk, const struct kt_node *node, struct kt_node_total total,
                    size_t depth)
{
    double ns = kt_node_ns(&total);
    bool has_host = node->host_ns > 0, has_mean = node->entries > 0;

    kt_table_add(
        &walk->table, node->name, depth * (walk->of_scopes ? 2 : 1),
        "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", kt_percent(ns / walk->largest.totals[0].total_ns).text,
        kt_total_figure(ns, total.estimated).text, has_host ? kt_duration(node->host_ns).text : "",
        total.self_ns > 0 ? kt_duration(total.self_ns).text : "", kt_count(total.calls).text,
        has_mean ? kt_count(node->entries).text : "",
        has_mean ? kt_duration(ns / (double)node->entries).text : "",
        has_mean && has_host ? kt_duration(node->host_ns / (double)node->entries).text : "");
}

static void add_children(struct walk *walk, uint32_t parent, size_t depth)
{
    for (size_t i = 0; i < walk->largest.shown; i++) {
        uint32_t node = walk->largest.nodes[i];
        if (walk->tree->nodes[node].parent != parent)
            continue;
        add_row(walk, &walk->tree->nodes[node], walk->largest.totals[node], depth);
        add_children(walk, node, depth + 1);
    }
}

static void add_remainder(struct walk *walk)
{
    struct kt_node_total rest = walk->largest.totals[0];
    rest.total_ns = rest.self_ns;
    rest.has_total = rest.self_ns > 0;
    for (size_t i = 0; i < walk->largest.count; i++)
        if (!walk->tree->nodes[walk->largest.nodes[i]].parent)
            rest.calls -= walk->largest.totals[walk->largest.nodes[i]].calls;
    if (rest.calls)
        add_row(walk, &(struct kt_node){walk->of_scopes ? KT_UNTAGGED : "<no stack>"}, rest, 0);
}

static bool put_nodes(struct walk *walk, const struct kt_text_page *page)
{
    if (!walk->largest.count)
        return true;

    add_children(walk, 0, 0);
    add_remainder(walk);
    bool written = kt_table_put(&walk->table, walk->of_scopes ? "GPU scopes" : "Call stacks", page);
    if (walk->largest.count > walk->largest.shown)
        fprintf(page->out, "(%s smaller ones are in the .json, .html and .folded reports)\n",
                kt_count(walk->largest.count - walk->largest.shown).text);
    return written;
}

bool kt_put_tree(const struct kt_profile *profile, const struct kt_tree *tree, size_t most,
                 const struct kt_text_page *page)
{
    struct walk walk = {tree, tree == &profile->scopes};

    walk.table.titles =
        walk.of_scopes
            ? "Share\tTotal\tHost\t???Self\t???GPU calls\t??Entered\t?Mean\t?Host mean\tScope"
            : "Share\tTotal\t\t??Self\t?GPU calls\t\t\t\tFunction";
    bool written =
        kt_largest_nodes_make(&walk.largest, profile, tree, most) && put_nodes(&walk, page);
    kt_largest_nodes_free(&walk.largest);
    return written;
}
