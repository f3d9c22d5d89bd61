#include "core/live/kernels.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/live/lock.h"
#include "core/live/origins/shares.h"
#include "core/live/scopes.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct kt_map kernels, shapes, variants, cells;
static _Atomic uint32_t variant_count;
_Atomic(struct kt_kernel *) kt_first_kernel;
static _Atomic(struct kt_kernel *) *list_end = &kt_first_kernel;

/* Static, so that there is a row to count in when nothing can be allocated. */
static struct other_row {
    struct kt_kernel kernel;
    struct kt_shape shapes[2];
} other_rows[KT_API_COUNT];

static void append_kernel(struct kt_kernel *kernel)
{
    *list_end = kernel;
    list_end = &kernel->next;
}

static void init_shape(struct kt_shape *shape, struct kt_kernel *kernel)
{
    shape->on_gpu = kt_apis[kernel->key.api].on_gpu;
    shape->api = (uint8_t)kernel->key.api;
    shape->kernel = kernel;
    shape->family = shape;
    shape->plain.shape = shape;
    kt_counter_init(&shape->plain.calls);
}

static void add_shape(struct kt_kernel *kernel, struct kt_shape *shape)
{
    shape->next = kernel->shapes;
    kernel->shapes = shape;
    kernel->shape_count++;
}

static void add_other_shape(struct kt_kernel *kernel, struct kt_shape *shape, bool grouped)
{
    if (!shape->kernel)
        init_shape(shape, kernel);
    shape->dims = (struct kt_dims){.flags = KT_SHAPE_OTHER | (grouped ? KT_SHAPE_GROUPED : 0)};
    add_shape(kernel, shape);
    kernel->other_shapes[grouped] = shape;
}

static struct kt_kernel *other_kernel(const struct kt_kernel_key *key)
{
    struct other_row *row = &other_rows[key->api];
    if (!row->kernel.shapes) {
        row->kernel.key =
            (struct kt_kernel_key){key->api, KT_KIND_OTHER, key->device, "<other>", "<other>"};
        add_other_shape(&row->kernel, &row->shapes[false], false);
        add_other_shape(&row->kernel, &row->shapes[true], true);
        append_kernel(&row->kernel);
    }
    return &row->kernel;
}

char *kt_copy_name(const char *name)
{
    if (strnlen(name, KT_MAX_NAME_BYTES + 1) <= KT_MAX_NAME_BYTES)
        return strdup(name);

    char *copy;
    kt_note_lasting("name-limit", "Names longer than 32,768 bytes were cut short.");
    int bytes =
        asprintf(&copy, "%.*s...%016" PRIx64, KT_MAX_NAME_BYTES - 19, name, kt_hash_text(name, 0));
    return bytes < 0 ? NULL : copy;
}

static struct kt_kernel *make_kernel(const struct kt_kernel_key *key, uint64_t hash)
{
    if (kernels.count >= KT_MAX_KERNELS) {
        kt_note_lasting("kernel-limit", "Kernels past the first 32,768 share the row <other>.");
        return other_kernel(key);
    }

    struct kt_kernel *kernel = calloc(1, sizeof *kernel);
    char *symbol = kt_copy_name(key->symbol);
    char *id = key->id ? kt_copy_name(key->id) : NULL;
    char *backend = key->backend ? kt_copy_name(key->backend) : NULL;
    if (kernel && symbol && (id || !key->id) && (backend || !key->backend)) {
        kernel->key = *key;
        kernel->key.symbol = symbol;
        kernel->key.id = id ? id : symbol;
        kernel->key.backend = backend;
        kernel->fingerprint = kt_hash_text(kernel->key.id, 0);
        if (kt_kinds[key->kind].is_operation)
            kt_counter_init(&kernel->amount);
        if (kt_map_put(&kernels, hash, kernel)) {
            append_kernel(kernel);
            return kernel;
        }
    }
    free(kernel);
    free(symbol);
    free(id);
    free(backend);
    kt_note_no_memory();
    return other_kernel(key);
}

struct kt_kernel *kt_kernel_get(const struct kt_kernel_key *key)
{
    uint64_t seed =
        ((uint64_t)key->build << 32) | ((uint64_t)key->device << 16) | (key->kind << 8) | key->api;
    uint64_t hash = kt_hash_text(key->id ? key->id : key->symbol, seed);
    struct kt_kernel *kernel = kt_map_get(&kernels, hash);
    if (kernel)
        return kernel;

    kt_core_lock();
    kernel = kt_map_get(&kernels, hash);
    if (!kernel)
        kernel = make_kernel(key, hash);
    kt_core_unlock();
    return kernel;
}

static KT_RARE struct kt_shape *make_shape(struct kt_kernel *kernel, const struct kt_dims *dims,
                                           uint64_t hash)
{
    bool grouped = dims->flags & KT_SHAPE_GROUPED;
    if (kernel->other_shapes[grouped])
        return kernel->other_shapes[grouped];

    struct kt_shape *shape = calloc(1, sizeof *shape);
    if (!shape) {
        kt_note_no_memory();
        return other_kernel(&kernel->key)->other_shapes[grouped];
    }
    if (kernel->shape_count >= KT_MAX_SHAPES_PER_KERNEL || shapes.count >= KT_MAX_SHAPES) {
        kt_note_lasting("shape-limit",
                        "Launch shapes past 64 for a kernel, or 65,536 in all, share "
                        "that kernel's shape <other>.");
        add_other_shape(kernel, shape, grouped);
        return shape;
    }
    init_shape(shape, kernel);
    shape->dims = *dims;
    if (kt_map_put(&shapes, hash, shape)) {
        add_shape(kernel, shape);
    } else {
        add_other_shape(kernel, shape, grouped);
        kt_note_no_memory();
    }
    return shape;
}

struct kt_shape *kt_shape_get(struct kt_kernel *kernel, const struct kt_dims *dims)
{
    uint64_t hash = kt_hash(dims, sizeof *dims, (uintptr_t)kernel);
    struct kt_shape *shape = kt_map_get(&shapes, hash);
    if (!shape)
        shape = kernel->other_shapes[(dims->flags & KT_SHAPE_GROUPED) != 0];
    if (shape)
        return shape;

    kt_core_lock();
    shape = kt_map_get(&shapes, hash);
    if (!shape)
        shape = make_shape(kernel, dims, hash);
    kt_core_unlock();
    return shape;
}

static bool has_room_for_variant(const struct kt_shape *shape)
{
    return shape->variant_count < KT_MAX_VARIANTS_PER_SHAPE && variant_count < KT_MAX_VARIANTS &&
           !(shape->dims.flags & KT_SHAPE_OTHER);
}

static KT_RARE struct kt_shape *make_variant(struct kt_shape *shape, uint64_t hash)
{
    if (!has_room_for_variant(shape))
        return shape;

    struct kt_shape *variant = calloc(1, sizeof *variant);
    if (variant) {
        init_shape(variant, shape->kernel);
        variant->family = shape;
        variant->sampler.family = &shape->sampler;
        variant->next_variant = shape->next_variant;
    }
    if (!variant || !kt_map_put(&variants, hash, variant)) {
        free(variant);
        return shape;
    }
    shape->next_variant = variant;
    shape->variant_count++;
    variant_count++;
    return variant;
}

struct kt_shape *kt_shape_variant(struct kt_shape *shape, uint64_t history)
{
    uint64_t hash = kt_hash(&history, sizeof history, (uintptr_t)shape);
    struct kt_shape *variant = kt_map_get(&variants, hash);
    if (variant || shape->sampler.launches == 0)
        return variant;
    if (!has_room_for_variant(shape))
        return shape;

    kt_core_lock();
    variant = kt_map_get(&variants, hash);
    if (!variant)
        variant = make_variant(shape, hash);
    kt_core_unlock();
    return variant;
}

static struct kt_cell *make_cell(struct kt_shape *shape, struct kt_site site, uint64_t hash)
{
    if (shape->other_cell)
        return shape->other_cell;

    struct kt_cell *cell = calloc(1, sizeof *cell);
    if (!cell) {
        kt_note_no_memory();
        return &shape->plain;
    }
    *cell = (struct kt_cell){.shape = shape, .next = shape->plain.next, .site = site};
    kt_counter_init(&cell->calls);
    kt_scope_charge_locked(site.scope);
    if (cells.count >= KT_MAX_CELLS || !kt_map_put(&cells, hash, cell)) {
        kt_note_lasting("site-limit", "There was no room for more combinations of a launch shape "
                                      "with a scope or stack. The rest share the scope <other>.");
        cell->site = (struct kt_site){.scope = kt_scope_other_locked()};
        shape->other_cell = cell;
    }
    shape->plain.next = cell;
    return cell;
}

KT_APART struct kt_cell *kt_cell_at_site(struct kt_shape *shape, struct kt_site site)
{
    uint64_t hash = kt_hash(&site, sizeof site, (uintptr_t)shape);
    struct kt_cell *cell = kt_map_get(&cells, hash);
    if (!cell)
        cell = shape->other_cell;
    if (cell)
        return cell;

    kt_core_lock();
    cell = kt_map_get(&cells, hash);
    if (!cell)
        cell = make_cell(shape, site, hash);
    kt_core_unlock();
    return cell;
}

bool kt_shape_claim_residency(struct kt_shape *shape)
{
    return !shape->residency_claimed && !atomic_exchange(&shape->residency_claimed, true);
}

void kt_shape_set_residency(struct kt_shape *shape, struct kt_residency residency)
{
    if (!(shape->dims.flags & KT_SHAPE_OTHER)) {
        shape->occupancy = residency.occupancy;
        shape->crowding.waves = residency.waves;
    }
}

static void reset_shape(struct kt_shape *shape)
{
    struct kt_stats old = shape->stats, *first_calls = shape->first_calls;

    shape->stats = (struct kt_stats){0};
    shape->first_calls = NULL;
    /* In this order, a child that is forked meanwhile inherits no freed histogram. */
    atomic_signal_fence(memory_order_seq_cst);
    kt_stats_clear(&old);
    if (first_calls)
        kt_stats_clear(first_calls);
    free(first_calls);
    shape->time = shape->launch = (struct kt_estimate){0};
    kt_crowding_reset(&shape->crowding);
    kt_shares_reset(shape);
    shape->sampler.launches = 0;
    for (struct kt_cell *cell = &shape->plain; cell; cell = cell->next) {
        kt_counter_reset(&cell->calls);
        cell->time = (struct kt_estimate){0};
        cell->work = (struct kt_work){0};
    }
}

void kt_kernels_reset(void)
{
    for (struct kt_kernel *kernel = kt_first_kernel; kernel; kernel = kernel->next) {
        kernel->has_reading = false;
        kt_counter_reset(&kernel->amount);
        for (struct kt_shape *shape = kernel->shapes; shape; shape = shape->next)
            for (struct kt_shape *variant = shape; variant; variant = variant->next_variant)
                reset_shape(variant);
    }
}
