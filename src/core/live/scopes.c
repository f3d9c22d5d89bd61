#include "core/live/scopes.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/live/activity/journal.h"
#include "core/live/activity/step_names.h"
#include "core/live/counter.h"
#include "core/live/focus.h"
#include "core/live/lock.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "core/model/options.h"
#include "core/model/scope_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Nothing is freed when a series folds, so one whose members are large must fold before they have
 * filled the tables. It may make this many scopes and cells, or more if the setting allows it more
 * than 64 members. */
enum { ROWS_PER_MEMBER = 512, ROWS_PER_SERIES = 64 * ROWS_PER_MEMBER };

/* The siblings whose names share a pattern. */
struct series {
    uint64_t members, rows;  /* Need the core lock. */
    _Atomic uint32_t folded; /* The scope of its later members; 0 until it folds. */
};

struct node {
    struct kt_counter entries, host_ns;
    uint32_t index, parent, depth;
    atomic_bool folded;
    const char *name;
    struct series *series; /* NULL unless its name has a number or an id. */
    /* A series may fold into a scope that is in use, which changes these. */
    _Atomic uint64_t step_series; /* Not 0 when entering it begins a step. */
    atomic_bool is_chosen_step;
    bool is_in_step; /* Needs the core lock. */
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

static struct kt_map series_by_pattern, declared_patterns;
static _Atomic uint64_t reset_at_ns; /* On the clock of kt_recorded_ns(). */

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

/* The first `bytes` of a name, under a parent. */
struct key {
    uint32_t parent;
    const char *name;
    size_t bytes;
    uint64_t hash;
};

static struct key key_of(uint32_t parent, const char *name, size_t bytes)
{
    return (struct key){parent, name, bytes, kt_hash(name, bytes, parent)};
}

void kt_scope_charge_locked(uint32_t scope)
{
    for (; scope; scope = scopes.nodes[scope]->parent)
        if (scopes.nodes[scope]->series)
            scopes.nodes[scope]->series->rows++;
}

/* A folded scope takes after the members that came before it. */
static void judge_step(struct node *node, const char *member)
{
    const struct node *parent = scopes.nodes[node->parent];
    uint64_t series = kt_step_series(member);

    node->is_in_step = parent && (parent->is_in_step || parent->step_series);
    node->is_chosen_step = kt_step_is_chosen(member);
    if (node->is_chosen_step)
        node->step_series = series ? series : 1;
    else
        node->step_series = node->is_in_step ? 0 : series;
}

static uint32_t make_node(struct tree *tree, const struct key *key, struct series *series)
{
    if (tree->by_name.count >= tree->limit) {
        kt_note_lasting(tree->limit_code, tree->limit_message);
        uint32_t other = other_node(tree);
        tree->full = true;
        return other;
    }

    struct node *node = calloc(1, sizeof *node + key->bytes + 1);
    if (node) {
        *node = (struct node){.index = tree->last + 1,
                              .parent = key->parent,
                              .depth = depth_of(tree, key->parent) + 1,
                              .name = memcpy(node + 1, key->name, key->bytes),
                              .series = series};
        if (tree == &scopes) {
            kt_counter_init(&node->entries);
            kt_counter_init(&node->host_ns);
            judge_step(node, node->name);
            node->folded = kt_map_get(&declared_patterns, kt_hash_text(node->name, 0));
        }
        tree->nodes[node->index] = node;
        if (kt_map_put(&tree->by_name, key->hash, node)) {
            if (tree == &scopes)
                kt_scope_charge_locked(node->index);
            return ++tree->last;
        }
    }
    free(node);
    kt_note_no_memory();
    return other_node(tree);
}

static uint32_t find_or_make_node(struct tree *tree, const struct key *key)
{
    struct node *node = kt_map_get(&tree->by_name, key->hash);
    return node ? node->index : make_node(tree, key, NULL);
}

static uint32_t add_node(struct tree *tree, const struct key *key)
{
    if (tree->full)
        return tree->other.index;

    kt_core_lock();
    uint32_t index = find_or_make_node(tree, key);
    kt_core_unlock();
    return index;
}

/* NULL with no memory. */
static struct series *find_or_make_series(const struct key *pattern)
{
    struct series *series = kt_map_get(&series_by_pattern, pattern->hash);
    if (series)
        return series;
    series = calloc(1, sizeof *series);
    if (series && kt_map_put(&series_by_pattern, pattern->hash, series))
        return series;
    free(series);
    return NULL;
}

static bool has_room(const struct series *series)
{
    uint64_t members = kt_settings()->fold_above;
    return series->members < members &&
           (series->rows < ROWS_PER_SERIES || series->rows < members * ROWS_PER_MEMBER);
}

static uint32_t make_member(const struct key *key, const struct key *pattern)
{
    struct series *series = find_or_make_series(pattern);
    if (!series) {
        kt_note_no_memory();
        return other_node(&scopes);
    }
    if (has_room(series)) {
        series->members++;
        return make_node(&scopes, key, series);
    }
    if (series->folded) /* By another thread, while this one waited for the lock. */
        return series->folded;

    uint32_t folded = find_or_make_node(&scopes, pattern);
    if (folded != scopes.other.index) {
        char member[KT_MAX_SCOPE_NAME_BYTES + 1] = {0};
        judge_step(scopes.nodes[folded], memcpy(member, key->name, key->bytes));
        scopes.nodes[folded]->folded = true;
        series->folded = folded;
    }
    return folded;
}

static uint32_t add_member(const struct key *key, const char *pattern_text)
{
    struct key pattern = key_of(key->parent, pattern_text, strlen(pattern_text));
    const struct series *series = kt_map_get(&series_by_pattern, pattern.hash);
    if (series && series->folded)
        return series->folded;
    if (scopes.full)
        return scopes.other.index;

    kt_core_lock();
    struct node *node = kt_map_get(&scopes.by_name, key->hash);
    uint32_t index = node ? node->index : make_member(key, &pattern);
    kt_core_unlock();
    return index;
}

KT_APART uint32_t kt_scope_get(uint32_t parent, const char *name)
{
    bool folds = kt_settings()->fold_above;
    size_t bytes = folds ? kt_scope_name_bytes(name) : strlen(name);
    if (bytes > KT_MAX_SCOPE_NAME_BYTES) {
        kt_note_lasting("scope-name-limit", "Scope names longer than 256 bytes were cut short.");
        bytes = KT_MAX_SCOPE_NAME_BYTES;
    }

    struct key key = key_of(parent, name, bytes);
    struct node *node = kt_map_get(&scopes.by_name, key.hash);
    if (node)
        return node->index;
    if (depth_of(&scopes, parent) >= KT_MAX_SCOPE_DEPTH) {
        kt_note("scope-depth-limit", "Scopes nested deeper than 64 count as their parent.");
        return parent;
    }

    struct kt_scope_name pattern;
    if (folds && kt_scope_pattern(&pattern, name, bytes) &&
        !kt_map_get(&declared_patterns, kt_hash(name, bytes, 0)))
        return add_member(&key, pattern.text);
    return add_node(&scopes, &key);
}

void kt_scope_declare_folded(const char *pattern)
{
    uint64_t hash = kt_hash_text(pattern, 0);
    if (!kt_map_get(&declared_patterns, hash) &&
        !kt_map_put(&declared_patterns, hash, &declared_patterns))
        kt_note_no_memory();
}

KT_RARE char *kt_scope_live_path(uint32_t scope)
{
    const struct node *node = scopes.nodes[scope];
    char *outer = node->parent ? kt_scope_live_path(node->parent) : NULL, *path = NULL;

    if (!node->parent)
        return strdup(node->name);
    if (outer && asprintf(&path, "%s/%s", outer, node->name) < 0)
        path = NULL;
    free(outer);
    return path;
}

void kt_scope_enter(uint32_t scope)
{
    struct node *node = scopes.nodes[scope];
    if (!node)
        return;
    kt_counter_add(&node->entries, 1);
    uint64_t series = node->step_series;
    if (series)
        kt_journal_write(&(struct kt_entry){kt_now_ns(), .series = series, .scope = scope,
                                            .kind = KT_ENTRY_SCOPE,
                                            .flags = node->is_chosen_step ? KT_ENTRY_CHOSEN : 0});
}

uint64_t kt_scope_add_host_time(uint32_t scope, uint64_t since_ns)
{
    uint64_t reset_ns = reset_at_ns, now_ns = kt_recorded_ns();
    if (since_ns < reset_ns)
        since_ns = reset_ns;
    if (now_ns <= since_ns)
        return since_ns;
    kt_counter_add(&scopes.nodes[scope]->host_ns, now_ns - since_ns);
    return now_ns;
}

uint32_t kt_stack_frame_get(uint32_t parent, uintptr_t address)
{
    uint64_t hash = kt_hash(&address, sizeof address, parent);
    struct node *node = kt_map_get(&stacks.by_name, hash);
    if (node)
        return node->index;

    char name[sizeof "0x" + 2 * sizeof address];
    snprintf(name, sizeof name, "0x%" PRIxPTR, address);
    return add_node(&stacks, &(struct key){parent, name, strlen(name), hash});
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
        copy->nodes[i].folded = node->folded;
        copy->nodes[i].entries = kt_counter_read(&node->entries);
        copy->nodes[i].host_ns = (double)kt_counter_read(&node->host_ns);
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

    /* That clock reads the settings, which a forked child may have yet to set. */
    if (last)
        reset_at_ns = kt_recorded_ns();
    for (uint32_t i = 1; i <= last; i++) {
        kt_counter_reset(&scopes.nodes[i]->entries);
        kt_counter_reset(&scopes.nodes[i]->host_ns);
    }
}
