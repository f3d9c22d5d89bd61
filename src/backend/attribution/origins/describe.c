#include "backend/attribution/origins/describe.h"

#include "backend/attribution/origins/backward.h"
#include "backend/attribution/origins/native.h"
#include "backend/attribution/origins/operators.h"
#include "backend/attribution/origins/python/stacks.h"
#include "backend/attribution/origins/registry.h"
#include "base/grow.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/live/scopes.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { PLACE_BYTES = 2 * KT_PYTHON_PATH_BYTES };

/* A live origin that some row has. */
struct draft {
    bool is_used;
    double forward_ns; /* What it weighs, should it be in the forward pass. */
    char op[KT_OPERATOR_BYTES], node[KT_OPERATOR_BYTES];
    struct kt_forward_pass modules; /* For one in the backward pass. */
    /* The profile's origin for each of those, or else its only one. */
    uint32_t *origins;
};

struct describer {
    struct kt_profile *profile;
    struct draft *drafts; /* By the live origin's number. */
    size_t draft_count;
    struct kt_forward_pass forward;
    /* Each of these takes a key to an index in the profile. */
    struct kt_map origins_by_hash, frames_by_name, frames_by_call;
    bool has_shared;
};

static void name_line(const struct kt_python_place *place, char text[PLACE_BYTES])
{
    snprintf(text, PLACE_BYTES, "%s:%" PRIu32, kt_python_file_name(place->file), place->line);
}

char *kt_origin_describe_place(uint32_t number)
{
    struct kt_live_origin origin = kt_origin_at(number);
    const struct kt_python_place *place = kt_python_call_at(origin.python)->line;
    char line[PLACE_BYTES], *text;

    if (!place)
        return origin.scope ? kt_scope_live_path(origin.scope) : kt_native_caller(origin.native);
    name_line(place, line);
    return asprintf(&text, "%s %s", line, place->function) < 0 ? NULL : text;
}

/* Apart, so that its buffer is not in each frame of the recursion below. */
static KT_APART bool add_frame(struct describer *describer, const struct kt_python_place *place,
                               uint32_t *frame)
{
    struct kt_tree *tree = &describer->profile->python_stacks;
    char line[PLACE_BYTES], *name;

    name_line(place, line);
    uint64_t hash = kt_hash_text(line, kt_hash_text(place->function, *frame));
    uint32_t parent = *frame;
    if ((*frame = (uint32_t)(uintptr_t)kt_map_get(&describer->frames_by_name, hash)))
        return true;

    *frame = (uint32_t)tree->count;
    struct kt_node *node = KT_APPEND(tree->nodes, tree->count);
    if (!node || asprintf(&name, "%s (%s)", place->function, line) < 0)
        return false;
    *node = (struct kt_node){name, parent};
    return kt_map_put(&describer->frames_by_name, hash, (void *)(uintptr_t)*frame);
}

static bool add_stack(struct describer *describer, uint32_t stack, uint32_t *frame)
{
    const struct kt_python_call *call = kt_python_call_at(stack);

    *frame = (uint32_t)(uintptr_t)kt_map_get(&describer->frames_by_call, stack);
    return *frame || !stack ||
           (add_stack(describer, call->parent, frame) && add_frame(describer, call->place, frame) &&
            kt_map_put(&describer->frames_by_call, stack, (void *)(uintptr_t)*frame));
}

static bool add_origin(struct describer *describer, const struct kt_origin *origin, uint32_t *index)
{
    struct kt_origins *origins = &describer->profile->origins;
    uint64_t hash = kt_origin_hash(origin);

    *index = (uint32_t)(uintptr_t)kt_map_get(&describer->origins_by_hash, hash);
    if (*index || !(origin->stack || origin->op))
        return true;
    *index = (uint32_t)origins->count;
    struct kt_origin *copy = KT_APPEND(origins->items, origins->count);
    return copy && kt_origin_copy(copy, origin) &&
           kt_map_put(&describer->origins_by_hash, hash, (void *)(uintptr_t)*index);
}

/* Finds the innermost operator and node, and books the forward pass under each operator: any of
 * them may be the one that has a derivative. */
static bool read_operators(struct describer *describer, uint32_t number)
{
    struct draft *draft = &describer->drafts[number];
    struct kt_live_origin origin = kt_origin_at(number);
    const struct kt_python_call *call = kt_python_call_at(origin.python);
    const struct kt_native_stack *native = kt_native_stack_at(origin.native);
    uint64_t keys[native->count + 1];
    size_t key_count = 0;

    for (size_t i = 0; i < native->count && !draft->node[0]; i++) {
        char op[KT_OPERATOR_BYTES], *function = kt_native_name(native->places[i]);
        if (!function)
            return false;
        if (kt_operator_of_function(function, op)) {
            if (!key_count)
                memcpy(draft->op, op, sizeof op);
            keys[key_count++] = kt_derivative_key(op);
        }
        kt_node_of_function(function, draft->node);
        free(function);
    }
    if (!draft->node[0] && call->node)
        snprintf(draft->node, sizeof draft->node, "%s", call->node);
    if (origin.is_in_backward || draft->node[0] ||
        (call->module && strcmp(call->module, KT_OPTIMIZER_MODULE) == 0))
        return true;

    bool added =
        !call->module ||
        kt_forward_pass_add(
            &describer->forward,
            (struct kt_module_share){KT_WHOLE_MODEL, call->outermost_module, draft->forward_ns});
    for (size_t i = 0; added && i < key_count; i++)
        added =
            kt_forward_pass_add(&describer->forward,
                                (struct kt_module_share){keys[i], call->module, draft->forward_ns});
    return added;
}

static bool add_draft(struct describer *describer, uint32_t number)
{
    struct draft *draft = &describer->drafts[number];
    struct kt_live_origin live = kt_origin_at(number);
    const struct kt_python_call *call = kt_python_call_at(live.python);
    char line[PLACE_BYTES], *node = draft->node[0] ? draft->node : NULL;
    struct kt_origin origin = {
        .module = (char *)call->module, .op = draft->op[0] ? draft->op : node, .backward = node};

    if (call->line) {
        name_line(call->line, line);
        origin.line = line;
        origin.function = (char *)call->line->function;
        origin.file = call->line->file->path;
    }
    if (!call->module && (node || live.is_in_backward))
        draft->modules = kt_forward_pass_of(&describer->forward,
                                            node ? kt_derivative_key(node) : KT_WHOLE_MODEL);
    describer->has_shared |= draft->modules.count > 1;

    size_t count = draft->modules.count ? draft->modules.count : 1;
    draft->origins = calloc(count, sizeof *draft->origins);
    bool added = draft->origins && add_stack(describer, live.python, &origin.stack);
    for (size_t i = 0; added && i < count; i++) {
        if (draft->modules.count)
            origin.module = (char *)draft->modules.items[i].module;
        added = add_origin(describer, &origin, &draft->origins[i]);
    }
    return added;
}

/* Rounds running sums, so that the parts add up. */
static bool append_parts(struct kt_kernel_row *row, const struct draft *draft,
                         struct kt_origin_row whole)
{
    const struct kt_forward_pass *modules = &draft->modules;
    struct kt_origin_row given = {0};
    double all_ns = 0, running_ns = 0;

    for (size_t i = 0; i < modules->count; i++)
        all_ns += modules->items[i].ns;
    for (size_t i = 0; i == 0 || i < modules->count; i++) {
        struct kt_origin_row due = whole, *part = KT_APPEND(row->origins, row->origin_count);
        if (!part)
            return false;
        if (i + 1 < modules->count) {
            running_ns += modules->items[i].ns;
            due.calls = (uint64_t)round((double)whole.calls * (running_ns / all_ns));
            due.total_ns = round(whole.total_ns * (running_ns / all_ns));
            due.in_steps.calls =
                (uint64_t)round((double)whole.in_steps.calls * (running_ns / all_ns));
            due.in_steps.total_ns = round(whole.in_steps.total_ns * (running_ns / all_ns));
        }
        *part = (struct kt_origin_row){draft->origins[i],
                                       due.calls - given.calls,
                                       due.total_ns - given.total_ns,
                                       {due.in_steps.calls - given.in_steps.calls,
                                        due.in_steps.total_ns - given.in_steps.total_ns}};
        given = due;
    }
    return true;
}

static bool renumber(const struct describer *describer, struct kt_kernel_row *row)
{
    struct kt_origin_row *live = row->origins;
    size_t count = row->origin_count;
    bool added = true;

    row->origins = NULL;
    row->origin_count = 0;
    for (size_t i = 0; added && i < count; i++)
        added = append_parts(row, &describer->drafts[live[i].origin], live[i]);
    free(live);
    row->origin_count = kt_origin_rows_join(row->origins, row->origin_count);
    return added;
}

static bool add_roots(struct kt_profile *profile)
{
    struct kt_node *root = KT_APPEND(profile->python_stacks.nodes, profile->python_stacks.count);
    return root && kt_copy_text(&root->name, "") &&
           KT_APPEND(profile->origins.items, profile->origins.count);
}

/* Loading a batch is the operator of a cast, but has no gradient. */
static bool is_hosts_copy(const struct kt_kernel_row *row)
{
    return row->route.direction == KT_HOST_TO_DEVICE || row->route.direction == KT_DEVICE_TO_HOST;
}

static bool describe_all(struct describer *describer)
{
    struct kt_profile *profile = describer->profile;
    bool done = add_roots(profile);

    kt_native_stacks_load();
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        for (size_t part = 0; part < row->origin_count; part++) {
            struct draft *draft = &describer->drafts[row->origins[part].origin];
            draft->is_used = true;
            draft->forward_ns += is_hosts_copy(row) ? 0 : row->origins[part].total_ns;
        }
    }
    for (uint32_t number = 0; done && number < describer->draft_count; number++)
        done = !describer->drafts[number].is_used || read_operators(describer, number);
    kt_forward_pass_finish(&describer->forward);
    for (uint32_t number = 0; done && number < describer->draft_count; number++)
        done = !describer->drafts[number].is_used || add_draft(describer, number);
    for (size_t i = 0; done && i < profile->kernel_count; i++)
        done = renumber(describer, &profile->kernels[i]);
    return done && (!describer->has_shared ||
                    kt_profile_note(profile, "backward-modules",
                                    "Where several modules run an operator, its backward time is "
                                    "shared among them as its forward time is."));
}

void kt_origins_describe(struct kt_profile *profile)
{
    struct describer describer = {
        profile, .draft_count = kt_last_origin() + 1, .origins_by_hash.is_private = true,
        .frames_by_name.is_private = true, .frames_by_call.is_private = true};

    describer.drafts = calloc(describer.draft_count, sizeof *describer.drafts);
    bool done = describer.drafts && describe_all(&describer);
    if (!done)
        kt_note_no_memory();
    if (!done || profile->origins.count == 1)
        kt_profile_drop_origins(profile);

    for (size_t i = 0; describer.drafts && i < describer.draft_count; i++)
        free(describer.drafts[i].origins);
    free(describer.drafts);
    free(describer.forward.items);
    kt_map_free(&describer.origins_by_hash);
    kt_map_free(&describer.frames_by_name);
    kt_map_free(&describer.frames_by_call);
}
