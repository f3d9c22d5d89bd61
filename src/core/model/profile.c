#include "core/model/profile.h"

#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct kt_api_traits kt_apis[KT_API_COUNT] = {
    [KT_API_CUDA] = {"cuda", "CUDA", "stream", .on_gpu = true},
    [KT_API_VULKAN] = {"vulkan", "Vulkan", "queue", .on_gpu = true},
    [KT_API_CPU] = {"cpu", "CPU", "thread"},
    [KT_API_UNKNOWN] = {"unknown", "unknown", "lane", .on_gpu = true},
};

const struct kt_kind_traits kt_kinds[KT_KIND_COUNT] = {
    [KT_KIND_KERNEL] = {"kernel", .has_family = true},
    [KT_KIND_GRAPH] = {"graph"},
    [KT_KIND_GROUP] = {"group"},
    [KT_KIND_OTHER] = {"other"},
    [KT_KIND_COPY] = {"copy", .is_operation = true, .has_bytes = true},
    [KT_KIND_FILL] = {"fill", .is_operation = true, .has_bytes = true},
    [KT_KIND_PASS] = {"pass", .is_operation = true, .has_draws = true},
    [KT_KIND_RAYS] = {"rays", .is_operation = true},
    [KT_KIND_UNKNOWN] = {"unknown"},
    [KT_KIND_UNKNOWN_OPERATION] = {"unknown", .is_operation = true},
};

const char *const kt_direction_names[KT_DIRECTION_COUNT] = {
    [KT_HOST_TO_DEVICE] = "host-to-device",
    [KT_DEVICE_TO_HOST] = "device-to-host",
    [KT_DEVICE_TO_DEVICE] = "device-to-device",
    [KT_PEER] = "peer",
};

const char *const kt_level_names[KT_LEVEL_COUNT] = {"undeclared", "whole", "macro", "midi",
                                                    "micro"};
const char *const kt_shape_flag_names[KT_SHAPE_FLAG_COUNT] = {"indirect", "grouped", "other",
                                                              "sized"};

enum { SIZE_BITS_KEPT = 5 };

struct kt_dims kt_dims_of_bytes(uint64_t bytes)
{
    int spare_bits = 64 - __builtin_clzll(bytes | 1) - SIZE_BITS_KEPT;
    if (spare_bits > 0 && bytes >> 63 == 0)
        bytes = ((bytes >> (spare_bits - 1)) + 1) >> 1 << spare_bits;
    return (struct kt_dims){{(uint32_t)bytes, (uint32_t)(bytes >> 32)}, .flags = KT_SHAPE_SIZED};
}

uint64_t kt_dims_bytes(const struct kt_dims *dims)
{
    return (uint64_t)dims->grid[1] << 32 | dims->grid[0];
}

const char *kt_device_api(const struct kt_device *device)
{
    return device->unknown_api ? device->unknown_api : kt_apis[device->api].key;
}

const char *kt_row_api(const struct kt_kernel_row *row)
{
    return row->unknown_api ? row->unknown_api : kt_apis[row->api].key;
}

const char *kt_row_kind(const struct kt_kernel_row *row)
{
    return row->unknown_kind ? row->unknown_kind : kt_kinds[row->kind].key;
}

uint64_t kt_row_type_hash(const struct kt_kernel_row *row)
{
    return kt_hash_text(kt_row_kind(row), kt_hash_text(kt_row_api(row), 0));
}

void kt_work_add(struct kt_work *sum, const struct kt_work *work)
{
    sum->elements += work->elements;
    sum->flops += work->flops;
    sum->bytes += work->bytes;
    sum->cache_misses += work->cache_misses;
}

static int compare_sites(const void *left, const void *right)
{
    const struct kt_site *a = left, *b = right;
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    if (a->stack != b->stack)
        return a->stack < b->stack ? -1 : 1;
    return (int)a->level - (int)b->level;
}

void kt_kernel_row_join_sites(struct kt_kernel_row *row)
{
    size_t last = 0;
    if (!row->site_count)
        return;
    qsort(row->sites, row->site_count, sizeof *row->sites, compare_sites);
    for (size_t i = 1; i < row->site_count; i++) {
        struct kt_site_row *kept = &row->sites[last], *site = &row->sites[i];
        if (compare_sites(kept, site) != 0) {
            row->sites[++last] = *site;
            continue;
        }
        kept->calls += site->calls;
        kept->total_ns += site->total_ns;
        kt_work_add(&kept->work, &site->work);
    }
    row->site_count = last + 1;
}

void kt_kernel_row_free(struct kt_kernel_row *row)
{
    free(row->name);
    free(row->symbol);
    free(row->id);
    free(row->backend);
    free(row->unknown_api);
    free(row->unknown_kind);
    kt_stats_clear(&row->stats);
    for (size_t i = 0; i < row->shape_count; i++)
        kt_stats_clear(&row->shapes[i].stats);
    free(row->shapes);
    free(row->sites);
    free(row->origins);
    *row = (struct kt_kernel_row){0};
}

void kt_device_free(struct kt_device *device)
{
    free(device->name);
    free(device->driver);
    free(device->method);
    free(device->unknown_api);
    *device = (struct kt_device){0};
}

static void free_tree(struct kt_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        free(tree->nodes[i].name);
    free(tree->nodes);
}

void kt_profile_drop_origins(struct kt_profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++) {
        free(profile->kernels[i].origins);
        profile->kernels[i].origins = NULL;
        profile->kernels[i].origin_count = 0;
    }
    free_tree(&profile->python_stacks);
    profile->python_stacks = (struct kt_tree){0};
    kt_origins_free(&profile->origins);
}

void kt_profile_free(struct kt_profile *profile)
{
    free(profile->process.program);
    free(profile->process.command);
    free(profile->process.host);
    free(profile->process.budget);
    for (size_t i = 0; i < profile->device_count; i++)
        kt_device_free(&profile->devices[i]);
    free(profile->devices);
    for (size_t i = 0; i < profile->kernel_count; i++)
        kt_kernel_row_free(&profile->kernels[i]);
    free(profile->kernels);
    free_tree(&profile->scopes);
    free_tree(&profile->stacks);
    free_tree(&profile->python_stacks);
    kt_origins_free(&profile->origins);
    kt_stats_clear(&profile->frames);
    free(profile->steps.marker);
    kt_activity_free(&profile->activity);
    kt_failure_free(&profile->failure);
    for (size_t i = 0; i < profile->note_count; i++) {
        free(profile->notes[i].code);
        free(profile->notes[i].message);
    }
    free(profile->notes);
    free(profile->events);
    for (size_t i = 0; i < profile->rank_count; i++)
        free(profile->ranks[i].host);
    free(profile->ranks);
    *profile = (struct kt_profile){0};
}

bool kt_copy_text(char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

bool kt_profile_note(struct kt_profile *profile, const char *code, const char *format, ...)
{
    struct kt_note *notes = realloc(profile->notes, (profile->note_count + 1) * sizeof *notes);
    if (!notes)
        return false;
    profile->notes = notes;

    struct kt_note *note = &notes[profile->note_count];
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&note->message, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return false;
    if (!kt_copy_text(&note->code, code)) {
        free(note->message);
        return false;
    }
    profile->note_count++;
    return true;
}

double kt_profile_gpu_ns(const struct kt_profile *profile)
{
    double total_ns = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (kt_apis[profile->kernels[i].api].on_gpu &&
            !kt_kinds[profile->kernels[i].kind].is_operation)
            total_ns += profile->kernels[i].stats.total_ns;
    return total_ns;
}

double kt_profile_compile_ns(const struct kt_profile *profile)
{
    double ns = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        ns += profile->kernels[i].stats.compile_ns;
    return ns;
}

double kt_profile_work_ns(const struct kt_profile *profile)
{
    double total_ns = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (kt_apis[profile->kernels[i].api].on_gpu)
            total_ns += profile->kernels[i].stats.total_ns;
    return total_ns;
}

bool kt_profile_launch_bound(const struct kt_profile *profile)
{
    const struct kt_host *host = &profile->host;
    const struct kt_activity *activity = &profile->activity;
    double idle_ns = kt_activity_idle_ns(activity, KT_IDLE_LAUNCH) - kt_activity_gaps_ns(activity);
    if (activity->wall_ns > 0)
        return idle_ns >= 0.1 * activity->wall_ns &&
               activity->busy_ns < 0.7 * (activity->busy_ns + idle_ns);

    bool is_most_of_the_work = host->launching_gpu_ns > 0.5 * kt_profile_gpu_ns(profile);
    return is_most_of_the_work && host->launching_gpu_ns < 0.7 * host->launching_wall_ns;
}
