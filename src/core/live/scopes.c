#include "core/live/scopes.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/live/counter.h"
#include "core/live/lock.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct kt_counter entries;
    uint32_t index, parent, depth;
    const char *name;
};

struct tree {
    struct kt_map by_name;
    struct node **nodes; /* By index. The root, at 0, is NULL. */
    uint32_t last, limit;
    atomic_bool full;
    struct node other;
    const char *limit_code, *limit_message;
};

/* Two more for the root and <other>. */
static struct node *scope_nodes[KT_MAX_SCOPES + 2], *stack_nodes[KT_MAX_STACK_FRAMES + 2];

static struct tree scopes = {
    .nodes = scope_nodes,
    .limit = KT_MAX_SCOPES,
    .limit_code = "scope-limit",
    .limit_message = "Scopes and tags past the first 131,072 share the scope <other>.",
};
static struct tree stacks = {
    .nodes = stack_nodes,
    .limit = KT_MAX_STACK_FRAMES,
    .limit_code = "stack-limit",
    .limit_message = "Call stacks past the first 131,072 frames share the frame <other>.",
};

static uint32_t other_node(struct tree *tree)
{
    if (!tree->other.index) {
        tree->other = (struct node){.index = ++tree->last, .depth = 1, .name = "<other>"};
        tree->nodes[tree->last] = &tree->other;
    }
    return tree->other.index;
}

static uint32_t depth_of(const struct tree *tree, uint32_t index)
{
    return index ? tree->nodes[index]->depth : 0;
}

static uint32_t make_node(struct tree *tree, uint32_t parent, const char *name, uint64_t hash)
{
    if (tree->by_name.count >= tree->limit) {
        kt_note_lasting(tree->limit_code, tree->limit_message);
        uint32_t other = other_node(tree);
        tree->full = true;
        return other;
    }

    size_t bytes = strnlen(name, KT_MAX_SCOPE_NAME_BYTES);
    if (name[bytes])
        kt_note_lasting("scope-name-limit", "Scope names longer than 256 bytes were cut short.");
    struct node *node = calloc(1, sizeof *node + bytes + 1);
    if (node) {
        *node = (struct node){.index = tree->last + 1,
                              .parent = parent,
                              .depth = depth_of(tree, parent) + 1,
                              .name = memcpy(node + 1, name, bytes)};
        if (tree == &scopes)
            kt_counter_init(&node->entries);
        tree->nodes[node->index] = node;
        if (kt_map_put(&tree->by_name, hash, node))
            return ++tree->last;
    }
    free(node);
    kt_note_no_memory();
    return other_node(tree);
}

static uint32_t add_node(struct tree *tree, uint32_t parent, const char *name, uint64_t hash)
{
    if (tree->full)
        return tree->other.index;

    kt_core_lock();
    struct node *node = kt_map_get(&tree->by_name, hash);
    uint32_t index = node ? node->index : make_node(tree, parent, name, hash);
    kt_core_unlock();
    return index;
}

KT_RARE uint32_t kt_scope_get(uint32_t parent, const char *name)
{
    uint64_t hash = kt_hash_text(name, parent);
    struct node *node = kt_map_get(&scopes.by_name, hash);
    if (node)
        return node->index;
    if (depth_of(&scopes, parent) >= KT_MAX_SCOPE_DEPTH) {
        kt_note("scope-depth-limit", "Scopes nested deeper than 64 count as their parent.");
        return parent;
    }
    return add_node(&scopes, parent, name, hash);
}

const char *kt_scope_name(uint32_t scope)
{
    return scope ? scopes.nodes[scope]->name : "";
}

KT_RARE void kt_scope_enter(uint32_t scope)
{
    if (scope)
        kt_counter_add(&scopes.nodes[scope]->entries, 1);
}

uint32_t kt_stack_frame_get(uint32_t parent, uintptr_t address)
{
    uint64_t hash = kt_hash(&address, sizeof address, parent);
    struct node *node = kt_map_get(&stacks.by_name, hash);
    if (node)
        return node->index;

    char name[sizeof "0x" + 2 * sizeof address];
    snprintf(name, sizeof name, "0x%" PRIxPTR, address);
    return add_node(&stacks, parent, name, hash);
}

uint32_t kt_scope_other_locked(void)
{
    return other_node(&scopes);
}

static bool copy_tree(struct kt_tree *copy, const struct tree *tree)
{
    kt_core_lock();
    uint32_t last = tree->last;
    kt_core_unlock();

    if (!last)
        return true;
    copy->nodes = calloc(last + 1, sizeof *copy->nodes);
    if (!copy->nodes)
        return false;
    copy->count = last + 1;

    bool copied = kt_copy_text(&copy->nodes[0].name, "");
    for (uint32_t i = 1; copied && i <= last; i++) {
        struct node *node = tree->nodes[i];
        copy->nodes[i].parent = node->parent;
        copy->nodes[i].entries = kt_counter_read(&node->entries);
        copied = kt_copy_text(&copy->nodes[i].name, node->name);
    }
    return copied;
}

bool kt_scopes_snapshot(struct kt_profile *profile)
{
    return copy_tree(&profile->scopes, &scopes) && copy_tree(&profile->stacks, &stacks);
}

void kt_scopes_reset(void)
{
    kt_core_lock();
    uint32_t last = scopes.last;
    kt_core_unlock();

    for (uint32_t i = 1; i <= last; i++)
        kt_counter_reset(&scopes.nodes[i]->entries);
}
