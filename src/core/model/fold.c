#include "core/model/fold.h"

#include "base/hash.h"
#include "core/model/scope_name.h"

#include <stdlib.h>
#include <string.h>

#define NOTE_CODE "scopes-folded"

/* A scope, as it is sorted. */
struct member {
    uint32_t index, depth;
    uint32_t parent; /* The scope that stands for its parent. */
    bool is_numbered;
    uint64_t pattern_hash, name_hash;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->depth != b->depth)
        return COMPARE(a->depth, b->depth);
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    if (a->pattern_hash != b->pattern_hash)
        return COMPARE(a->pattern_hash, b->pattern_hash);
    if (a->name_hash != b->name_hash)
        return COMPARE(a->name_hash, b->name_hash);
    return COMPARE(a->index, b->index);
}

/* Also cuts an operator's counters from its name. */
static struct member member_of(struct kt_node *node, uint32_t index, uint32_t depth)
{
    struct kt_scope_name pattern;
    size_t bytes = kt_scope_name_bytes(node->name);

    node->name[bytes] = '\0';
    bool is_numbered = !node->folded && kt_scope_pattern(&pattern, node->name, bytes);
    uint64_t name_hash = kt_hash(node->name, bytes, 0);
    return (struct member){index, depth, .is_numbered = is_numbered, .name_hash = name_hash,
                           .pattern_hash = is_numbered ? kt_hash_text(pattern.text, 0) : name_hash};
}

/* The earliest scope of each group stands for it, so that parents still precede their children. */
static void join_series(struct kt_tree *tree, const struct member *series, size_t count,
                        size_t above, uint32_t *joins)
{
    const struct member *first = series;
    size_t names = 0;
    bool folds = false;

    for (const struct member *member = series; member < series + count; member++) {
        bool is_new_name = member == series || member->name_hash != member[-1].name_hash;
        joins[member->index] = is_new_name ? member->index : joins[member[-1].index];
        names += is_new_name && member->is_numbered;
        folds |= tree->nodes[member->index].folded || names > above;
        first = member->index < first->index ? member : first;
    }
    if (!folds)
        return;

    struct kt_node *node = &tree->nodes[first->index];
    struct kt_scope_name pattern;
    /* A pattern is never longer than its name. */
    if (first->is_numbered && kt_scope_pattern(&pattern, node->name, strlen(node->name)))
        memcpy(node->name, pattern.text, strlen(pattern.text) + 1);
    node->folded = true;
    for (size_t i = 0; i < count; i++)
        joins[series[i].index] = first->index;
}

static void join_level(struct kt_tree *tree, struct member *level, size_t count, size_t above,
                       uint32_t *joins)
{
    for (size_t i = 0; i < count; i++)
        level[i].parent = joins[tree->nodes[level[i].index].parent];
    qsort(level, count, sizeof *level, compare_members);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && level[end].parent == level[start].parent &&
               level[end].pattern_hash == level[start].pattern_hash)
            end++;
        join_series(tree, level + start, end - start, above, joins);
    }
}

/* Fills in the scope that each one joins, which may be itself. It goes level by level, since the
 * children of scopes that fold become siblings. */
static void find_joins(struct kt_tree *tree, struct member *members, size_t above, uint32_t *joins)
{
    for (uint32_t i = 1; i < tree->count; i++)
        members[i] = member_of(&tree->nodes[i], i, members[tree->nodes[i].parent].depth + 1);
    qsort(members, tree->count, sizeof *members, compare_members);
    for (size_t start = 1, end = 1; start < tree->count; start = end) {
        while (end < tree->count && members[end].depth == members[start].depth)
            end++;
        join_level(tree, members + start, end - start, above, joins);
    }
}

/* Drops the scopes that join others, and replaces each join with the scope's new index. */
static void compact(struct kt_tree *tree, uint32_t *joins)
{
    uint32_t kept = 1;

    for (uint32_t i = 1; i < tree->count; i++) {
        struct kt_node node = tree->nodes[i];
        if (joins[i] == i) {
            node.parent = joins[node.parent];
            joins[i] = kept;
            tree->nodes[kept++] = node;
        } else {
            joins[i] = joins[joins[i]];
            tree->nodes[joins[i]].entries += node.entries;
            tree->nodes[joins[i]].host_ns += node.host_ns;
            free(node.name);
        }
    }
    tree->count = kept;
}

static bool note_folding(struct kt_profile *profile)
{
    bool shows = false;

    for (size_t i = 0; i < profile->scopes.count; i++)
        shows |= profile->scopes.nodes[i].folded && profile->scopes.nodes[i].entries;
    for (size_t i = 0; i < profile->note_count; i++)
        shows &= strcmp(profile->notes[i].code, NOTE_CODE) != 0;
    return !shows ||
           kt_profile_note(profile, NOTE_CODE,
                           "Scopes that differ only in numbers or ids are added up in one, with N "
                           "in their place. --fold-above sets how many stay apart.");
}

bool kt_profile_fold(struct kt_profile *profile, size_t above)
{
    struct kt_tree *tree = &profile->scopes;
    size_t count = tree->count;
    if (!above || count < 2)
        return true;

    struct member *members = calloc(count, sizeof *members);
    uint32_t *joins = calloc(count, sizeof *joins);
    bool has_memory = members && joins;
    if (has_memory) {
        find_joins(tree, members, above, joins);
        compact(tree, joins);
    }
    for (size_t i = 0; tree->count < count && i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        for (size_t site = 0; site < row->site_count; site++)
            row->sites[site].site.scope = joins[row->sites[site].site.scope];
        kt_kernel_row_join_sites(row);
    }
    free(members);
    free(joins);
    return has_memory && note_folding(profile);
}

static bool copy_scopes(struct kt_tree *copy, const struct kt_tree *tree)
{
    copy->nodes = calloc(tree->count + 1, sizeof *copy->nodes);
    bool copied = copy->nodes;
    for (size_t i = 0; copied && i < tree->count; i++) {
        copy->nodes[copy->count++] = tree->nodes[i];
        copied = kt_copy_text(&copy->nodes[i].name, tree->nodes[i].name);
    }
    return copied;
}

static bool copy_sites(struct kt_profile *copy, const struct kt_profile *profile)
{
    copy->kernels = calloc(profile->kernel_count + 1, sizeof *copy->kernels);
    for (size_t i = 0; copy->kernels && i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &copy->kernels[copy->kernel_count++];
        *row = profile->kernels[i];
        row->sites = calloc(row->site_count + 1, sizeof *row->sites);
        if (!row->sites)
            return false;
        for (size_t site = 0; site < row->site_count; site++)
            row->sites[site] = profile->kernels[i].sites[site];
    }
    return copy->kernels;
}

bool kt_folded_copy_make(struct kt_profile *copy, const struct kt_profile *profile, size_t above)
{
    *copy = *profile;
    copy->scopes = (struct kt_tree){0};
    copy->kernels = NULL;
    copy->notes = NULL;
    copy->kernel_count = copy->note_count = 0;

    bool copied = copy_scopes(&copy->scopes, &profile->scopes) && copy_sites(copy, profile);
    for (size_t i = 0; copied && i < profile->note_count; i++)
        copied = kt_profile_note(copy, profile->notes[i].code, "%s", profile->notes[i].message);
    return copied && kt_profile_fold(copy, above);
}

void kt_folded_copy_free(struct kt_profile *copy)
{
    for (size_t i = 0; i < copy->kernel_count; i++)
        free(copy->kernels[i].sites);
    free(copy->kernels);
    kt_profile_free(&(struct kt_profile){
        .scopes = copy->scopes, .notes = copy->notes, .note_count = copy->note_count});
    *copy = (struct kt_profile){0};
}
