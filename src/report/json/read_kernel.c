#include "report/json/read_kernel.h"

#include "base/grow.h"
#include "core/model/builds.h"
#include "report/json/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_length(struct kt_place array, size_t length)
{
    bool matches = kt_as_length(array) == length;
    if (array.value && !matches)
        kt_fault(array, "expected %zu numbers", length);
    return matches;
}

static void read_histogram(struct kt_place array, struct kt_histogram *histogram)
{
    size_t length = kt_as_length(array);
    if (length % 2)
        kt_fault(array, "expected pairs of a duration and a weight");

    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t index = kt_bucket_index(kt_as_count(kt_required(kt_element(&array, i))));
        double weight = kt_as_amount(kt_required(kt_element(&array, i + 1)));
        if (histogram->count && index < histogram->buckets[histogram->count - 1].index)
            kt_fault(kt_element(&array, i), "below the bucket before it");
        else if (!kt_histogram_add(histogram, index, weight))
            kt_allocated(&array, NULL);
    }
}

static uint64_t as_reading_ns(struct kt_place place)
{
    return json_object_is_type(place.value, json_type_int) ? kt_as_count(place)
                                                           : (uint64_t)round(kt_as_ns(place));
}

static void read_readings(const struct kt_place *object, struct kt_stats *stats)
{
    struct kt_place moments = kt_field(object, "readings");

    stats->min_ns = as_reading_ns(kt_field(object, "min_ns"));
    stats->max_ns = as_reading_ns(kt_field(object, "max_ns"));
    stats->first_ns = as_reading_ns(kt_field(object, "first_ns"));
    stats->last_ns = as_reading_ns(kt_field(object, "last_ns"));
    stats->compile_ns = kt_as_total_ns(kt_field(object, "compile_ns"));
    if (stats->min_ns > stats->max_ns)
        kt_fault(*object, "min_ns is above max_ns");
    if (has_length(moments, 3))
        stats->readings = (struct kt_moments){kt_as_amount(kt_element(&moments, 0)),
                                              kt_as_ns(kt_element(&moments, 1)),
                                              kt_as_amount(kt_element(&moments, 2))};
    read_histogram(kt_field(object, "histogram"), &stats->histogram);
}

void kt_read_stats(const struct kt_place *object, struct kt_stats *stats)
{
    stats->calls = kt_as_count(kt_required(kt_field(object, "calls")));
    stats->timed = kt_as_count(kt_required(kt_field(object, "timed")));
    stats->lost = kt_as_count(kt_field(object, "lost"));
    stats->grouped = kt_as_count(kt_field(object, "grouped"));
    if (stats->timed + stats->grouped > stats->calls || stats->lost > stats->calls)
        kt_fault(*object, "more calls are timed, grouped or lost than the %" PRIu64 " that ran",
                 stats->calls);

    struct kt_place total = kt_field(object, "total_ns");
    stats->total_ns = kt_as_total_ns(stats->timed ? kt_required(total) : total);
    stats->total_variance = kt_as_amount(kt_field(object, "total_variance"));
    if (stats->timed)
        read_readings(object, stats);
}

/* Bytes and draws may take all 64 bits. */
static uint64_t as_amount_count(struct kt_place place)
{
    double amount = kt_as_number(place, 0, 0x1p64);
    return amount > KT_MAX_REPORT_COUNT ? json_object_get_uint64(place.value) : kt_as_count(place);
}

static void read_size(struct kt_place array, uint32_t size[3])
{
    if (has_length(array, 3))
        for (size_t i = 0; i < 3; i++)
            size[i] = kt_as_u32(kt_element(&array, i));
}

/* A flag that is not known here is either derived from the shape or from a later version. */
static uint32_t read_flags(struct kt_place array)
{
    uint32_t flags = 0;
    for (size_t i = 0, count = kt_as_length(array); i < count; i++) {
        char *word = kt_as_text(kt_element(&array, i));
        for (size_t bit = 0; word && bit < KT_SHAPE_FLAG_COUNT; bit++)
            flags |= (uint32_t)(strcasecmp(word, kt_shape_flag_names[bit]) == 0) << bit;
        free(word);
    }
    return flags;
}

static void read_shape(const struct kt_place *object, struct kt_shape_row *shape)
{
    read_size(kt_field(object, "grid"), shape->dims.grid);
    read_size(kt_field(object, "block"), shape->dims.block);
    shape->dims.shared_bytes = kt_as_u32(kt_field(object, "shared_bytes"));
    shape->dims.flags = read_flags(kt_field(object, "flags"));
    if (shape->dims.flags & KT_SHAPE_SIZED) {
        struct kt_dims sized = kt_dims_of_bytes(as_amount_count(kt_field(object, "bytes")));
        memcpy(shape->dims.grid, sized.grid, sizeof sized.grid);
    }
    shape->occupancy = kt_as_number(kt_field(object, "occupancy"), 0, 1);
    kt_read_stats(object, &shape->stats);
    shape->stats.crowded_ns =
        fmin(kt_as_total_ns(kt_field(object, "crowded_ns")), shape->stats.total_ns);
}

static void read_site(const struct kt_place *object, struct kt_site_row *site)
{
    struct kt_place work = kt_field(object, "work");

    site->site.scope = kt_as_u32(kt_field(object, "scope"));
    site->site.stack = kt_as_u32(kt_field(object, "stack"));
    while (!kt_is_choice(kt_field(object, "level"), kt_level_names[site->site.level]))
        if (++site->site.level == KT_LEVEL_COUNT) {
            kt_fault(kt_field(object, "level"), "expected one of whole, macro, midi, micro");
            return;
        }
    site->calls = kt_as_count(kt_required(kt_field(object, "calls")));
    site->total_ns = kt_as_total_ns(kt_field(object, "total_ns"));
    if (kt_is_object(work) && site->site.level != KT_LEVEL_UNDECLARED)
        site->work = (struct kt_work){
            kt_as_amount(kt_field(&work, "elements")), kt_as_amount(kt_field(&work, "flops")),
            kt_as_amount(kt_field(&work, "bytes")), kt_as_amount(kt_field(&work, "cache_misses"))};
}

/* Sums are doubles here, so that calls cannot wrap around to the right value. */
static void check_sum(struct kt_place parts, const struct kt_stats *whole, double calls, double ns)
{
    /* Past 2^53, each of a million parts may have been rounded the same way. */
    const double rounding = ns < 0x1p53 ? 1e-12 : 1e-9;
    if (fabs(calls - (double)whole->calls) > 1e-12 * calls)
        kt_fault(parts, "add up to %.0f calls, but the kernel has %" PRIu64, calls, whole->calls);
    else if (fabs(ns - whole->total_ns) > 0.5 + rounding * ns || (ns > 0 && !whole->timed))
        kt_fault(parts, "add up to %.0f ns, but the kernel has %.0f in %" PRIu64 " readings", ns,
                 whole->total_ns, whole->timed);
}

/* The kernel's statistics become the sum of its shapes, as in a snapshot. */
static void read_shapes(struct kt_place array, struct kt_kernel_row *kernel)
{
    struct kt_stats stated = kernel->stats;
    size_t count = kt_as_length(array);
    double calls = 0;

    kernel->shapes = kt_allocated(&array, calloc(count ? count : 1, sizeof *kernel->shapes));
    if (!kernel->shapes)
        return;
    kernel->shape_count = count ? count : 1;
    kernel->stats = (struct kt_stats){0};
    if (count)
        kt_histogram_free(&stated.histogram);
    else
        kernel->shapes[0].stats = stated;

    for (size_t i = 0; i < kernel->shape_count; i++) {
        if (count) {
            struct kt_place shape = kt_required(kt_element(&array, i));
            if (kt_is_object(shape))
                read_shape(&shape, &kernel->shapes[i]);
        }
        calls += (double)kernel->shapes[i].stats.calls;
        if (!kt_stats_merge(&kernel->stats, &kernel->shapes[i].stats))
            kt_allocated(&array, NULL);
    }
    check_sum(array, &stated, calls, kernel->stats.total_ns);
    if (kernel->stats.timed != stated.timed)
        kt_fault(array, "have %" PRIu64 " readings, but the kernel has %" PRIu64,
                 kernel->stats.timed, stated.timed);
    kernel->stats.first_ns = stated.first_ns;
    kernel->stats.last_ns = stated.last_ns;
}

void kt_read_site(const struct kt_place *element, struct kt_kernel_row *kernel)
{
    struct kt_site_row *site = KT_APPEND(kernel->sites, kernel->site_count);
    if (kt_allocated(element, site) && kt_is_object(kt_required(*element)))
        read_site(element, site);
}

/* The field is left in the kernel's object only when it is no array, which is a fault. */
static void finish_sites(struct kt_place field, struct kt_kernel_row *kernel)
{
    double calls = 0, total_ns = 0;

    kt_as_length(field);
    if (!kernel->site_count) {
        struct kt_site_row *site = KT_APPEND(kernel->sites, kernel->site_count);
        if (kt_allocated(&field, site))
            *site = (struct kt_site_row){.calls = kernel->stats.calls,
                                         .total_ns = kernel->stats.total_ns};
        return;
    }
    for (size_t i = 0; i < kernel->site_count; i++) {
        calls += (double)kernel->sites[i].calls;
        total_ns += kernel->sites[i].total_ns;
    }
    check_sum(field, &kernel->stats, calls, total_ns);
    kt_kernel_row_join_sites(kernel);
}

static void finish_origins(struct kt_place field, struct kt_kernel_row *kernel)
{
    double calls = 0, total_ns = 0;

    kt_as_length(field);
    for (size_t i = 0; i < kernel->origin_count; i++) {
        calls += (double)kernel->origins[i].calls;
        total_ns += kernel->origins[i].total_ns;
    }
    if (kernel->origin_count)
        check_sum(field, &kernel->stats, calls, total_ns);
    kernel->origin_count = kt_origin_rows_join(kernel->origins, kernel->origin_count);
}

static void read_resources(struct kt_place object, struct kt_resources *resources)
{
    if (kt_is_object(object))
        *resources = (struct kt_resources){true, kt_as_u32(kt_field(&object, "registers")),
                                           kt_as_u32(kt_field(&object, "static_shared_bytes")),
                                           kt_as_u32(kt_field(&object, "local_bytes"))};
}

static uint32_t read_build(struct kt_place place)
{
    char *text = kt_as_text(place);
    uint32_t build = 0;

    if (text && strspn(text, "0123456789abcdefABCDEF") == KT_BUILD_DIGITS && !text[KT_BUILD_DIGITS])
        build = (uint32_t)strtoul(text, NULL, 16);
    else if (text)
        kt_fault(place, "expected %d hexadecimal digits", KT_BUILD_DIGITS);
    free(text);
    return build;
}

static void read_spread(struct kt_place object, struct kt_spread *spread)
{
    if (kt_is_object(object))
        *spread = (struct kt_spread){
            .totals = {kt_as_u32(kt_required(kt_field(&object, "ranks"))),
                       kt_as_total_ns(kt_field(&object, "mean_ns")),
                       kt_as_amount(kt_field(&object, "squares"))},
            .min_ns = kt_as_total_ns(kt_field(&object, "min_ns")),
            .max_ns = kt_as_total_ns(kt_field(&object, "max_ns")),
            .fastest = kt_as_u32(kt_field(&object, "fastest")),
            .slowest = kt_as_u32(kt_field(&object, "slowest")),
        };
}

static struct kt_place field_or(const struct kt_place *object, const char *key,
                                struct kt_place fallback)
{
    struct kt_place field = kt_field(object, key);
    return field.value ? field : fallback;
}

enum kt_api kt_read_api(struct kt_place place, char **unknown)
{
    for (enum kt_api api = 0; api < KT_API_UNKNOWN; api++)
        if (kt_is_choice(place, kt_apis[api].key))
            return api;
    *unknown = kt_as_text(place);
    return KT_API_UNKNOWN;
}

/* A row stays in the member that it came in, whatever its word. */
static enum kt_kind read_kind(struct kt_place place, bool is_operation, char **unknown)
{
    if (is_operation)
        kt_required(place);
    for (enum kt_kind kind = 0; kind < KT_KIND_UNKNOWN; kind++)
        if (kt_kinds[kind].is_operation == is_operation && kt_is_choice(place, kt_kinds[kind].key))
            return kind;
    *unknown = kt_as_text(place);
    return is_operation ? KT_KIND_UNKNOWN_OPERATION : KT_KIND_UNKNOWN;
}

static void read_operation(const struct kt_place *object, struct kt_kernel_row *row)
{
    const struct kt_kind_traits *kind = &kt_kinds[row->kind];
    struct kt_place direction = kt_field(object, "direction");

    if (kind->has_bytes || kind->has_draws)
        row->amount = as_amount_count(kt_field(object, kind->has_bytes ? "bytes" : "draws"));
    if (row->kind != KT_KIND_COPY)
        return;
    row->route.pageable = kt_as_bool(kt_field(object, "pageable"));
    for (enum kt_direction way = KT_DIRECTION_NONE + 1; way < KT_DIRECTION_COUNT; way++)
        if (direction.value && kt_is_choice(direction, kt_direction_names[way]))
            row->route.direction = way;
}

static void read_in_steps(struct kt_place object, struct kt_in_steps *in_steps)
{
    if (kt_is_object(object))
        *in_steps = (struct kt_in_steps){kt_as_count(kt_field(&object, "calls")),
                                         kt_as_total_ns(kt_field(&object, "total_ns")),
                                         kt_as_amount(kt_field(&object, "bytes"))};
}

void kt_read_kernel(const struct kt_place *object, bool is_operation, struct kt_kernel_row *kernel)
{
    struct kt_place name = kt_required(kt_field(object, "name"));
    struct kt_place symbol = field_or(object, "symbol", name);

    kernel->name = kt_as_text(name);
    kernel->symbol = kt_as_text(symbol);
    kernel->id = kt_as_text(field_or(object, "id", symbol));
    kernel->backend = kt_as_text(kt_field(object, "backend"));
    kernel->api = kt_read_api(kt_required(kt_field(object, "api")), &kernel->unknown_api);
    kernel->kind = read_kind(kt_field(object, "kind"), is_operation, &kernel->unknown_kind);
    read_operation(object, kernel);
    read_in_steps(kt_field(object, "in_steps"), &kernel->in_steps);
    kernel->device = kt_as_u32(kt_required(kt_field(object, "device")));
    kernel->launch_ns = kt_as_total_ns(kt_field(object, "launch_ns"));
    read_resources(kt_field(object, "resources"), &kernel->resources);
    kernel->build = read_build(kt_field(object, "build"));
    kernel->waiting_unknown = !kt_field(object, "includes_waiting").value;
    read_spread(kt_field(object, "spread"), &kernel->spread);
    kt_read_stats(object, &kernel->stats);
    read_shapes(kt_field(object, "shapes"), kernel);
    finish_sites(kt_field(object, "sites"), kernel);
    finish_origins(kt_field(object, "origins"), kernel);
}
