#include "backend/attribution/stacks.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/live/scopes.h"
#include "core/live/session.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "core/sampling/budget.h"

#include <execinfo.h>
#include <stdlib.h>

enum { MOST_FRAMES = 128, UNREAD = -1 };

static const struct kt_symbolizer *_Atomic symbolizer;
static atomic_int depth = UNREAD;
static struct kt_map known_stacks; /* From a hash of return addresses to the innermost frame. */
static atomic_size_t known_count;

static uint64_t place_of_frame(const struct kt_node *frame)
{
    return strtoull(frame->name, NULL, 16);
}

void kt_stacks_use(const struct kt_symbolizer *given)
{
    if (!symbolizer)
        symbolizer = given;
}

const struct kt_symbolizer *kt_stacks_symbolizer(void)
{
    return symbolizer;
}

/* Two calls in one function are one frame to the reader. Fills in where each frame went. */
static void join_frames(struct kt_tree *tree, uint64_t *moved_to)
{
    struct kt_map by_name = {.is_private = true};
    size_t kept = 1;

    moved_to[0] = 0;
    for (size_t i = 1; i < tree->count; i++) {
        struct kt_node frame = tree->nodes[i];
        frame.parent = (uint32_t)moved_to[frame.parent];
        uint64_t key = kt_hash_text(frame.name, frame.parent);
        moved_to[i] = (uintptr_t)kt_map_get(&by_name, key);
        if (moved_to[i]) {
            free(frame.name);
            continue;
        }
        kt_map_put(&by_name, key, (void *)kept);
        moved_to[i] = kept;
        tree->nodes[kept++] = frame;
    }
    tree->count = kept;
    kt_map_free(&by_name);
}

static void describe(struct kt_profile *profile)
{
    struct kt_tree *tree = &profile->stacks;
    uint64_t *per_frame = tree->count ? calloc(tree->count, sizeof *per_frame) : NULL;
    if (!per_frame)
        return;

    for (size_t i = 0; i < tree->count; i++)
        per_frame[i] = place_of_frame(&tree->nodes[i]);
    const char *problem = symbolizer->load(per_frame, tree->count);
    if (problem)
        kt_note_lasting("no-libelf", problem);
    for (struct kt_node *frame = tree->nodes + 1; frame < tree->nodes + tree->count; frame++) {
        char *name = symbolizer->name(place_of_frame(frame));
        if (name) {
            free(frame->name);
            frame->name = name;
        }
    }

    join_frames(tree, per_frame);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        for (size_t site = 0; site < row->site_count; site++)
            row->sites[site].site.stack = (uint32_t)per_frame[row->sites[site].site.stack];
        kt_kernel_row_join_sites(row);
    }
    free(per_frame);
}

static uint32_t add_stack(void *const *returns, size_t count, uint64_t hash)
{
    uint64_t places[MOST_FRAMES];
    uint32_t frame = 0;

    for (size_t i = symbolizer->places_of_calls(returns, count, places, (size_t)depth); i > 0; i--)
        frame = kt_stack_frame_get(frame, places[i - 1]);
    if (!frame)
        kt_note("no-stack", "Some launches have no call stack: it could not be unwound.");
    else if (known_count++ < KT_MAX_STACK_FRAMES)
        kt_map_put(&known_stacks, hash, (void *)(uintptr_t)frame);
    return frame;
}

static void read_depth(void)
{
    static struct kt_source source = {.describe = describe};
    uint64_t wanted = kt_settings()->stack_depth;

    if (atomic_exchange(&depth, wanted < MOST_FRAMES ? (int)wanted : MOST_FRAMES) == UNREAD)
        kt_session_add_source(&source);
}

static KT_APART uint32_t unwind(void)
{
    if (depth == UNREAD)
        read_depth();
    if (!depth)
        return 0;

    uint64_t started_ns = kt_now_ns();
    void *returns[MOST_FRAMES + symbolizer->spare_frames];
    size_t count = (size_t)backtrace(returns, depth + symbolizer->spare_frames);
    uint64_t hash = kt_hash(returns, count * sizeof *returns, 0);
    uint32_t frame = (uint32_t)(uintptr_t)kt_map_get(&known_stacks, hash);
    if (!frame)
        frame = add_stack(returns, count, hash);
    kt_budget_charge((double)(kt_now_ns() - started_ns), 0);
    return frame;
}

uint32_t kt_stacks_take(void)
{
    return depth ? unwind() : 0;
}
