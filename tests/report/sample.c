#include "sample.h"

#include "base/grow.h"
#include "report/merge/merge.h"
#include "report/names/safe.h"

#include <math.h>

#define APPEND(array, count) ((__typeof__(array))present(KT_APPEND(array, count)))

const char *const sample_extensions[] = {".txt",  ".json",   ".csv",       ".md",
                                         ".prom", ".folded", ".trace.json"};

static void *present(void *pointer)
{
    if (!pointer)
        abort();
    return pointer;
}

uint32_t sample_device(struct kt_profile *profile, enum kt_api api, const char *name)
{
    *APPEND(profile->devices, profile->device_count) = (struct kt_device){api, strdup(name)};
    return (uint32_t)profile->device_count - 1;
}

uint32_t sample_node(struct kt_tree *tree, uint32_t parent, const char *name)
{
    if (!tree->count)
        APPEND(tree->nodes, tree->count)->name = strdup("");
    *APPEND(tree->nodes, tree->count) = (struct kt_node){strdup(name), parent};
    return (uint32_t)tree->count - 1;
}

static struct kt_kernel_row *kernel_for(struct kt_profile *profile, const char *name,
                                        uint32_t device)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].device == device && strcmp(profile->kernels[i].name, name) == 0)
            return &profile->kernels[i];

    struct kt_kernel_row *kernel = APPEND(profile->kernels, profile->kernel_count);
    *kernel = (struct kt_kernel_row){strdup(name), strdup(name), strdup(name),
                                     .api = profile->devices[device].api, .device = device};
    return kernel;
}

struct kt_kernel_row *sample_find(const struct kt_profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (strcmp(profile->kernels[i].name, name) == 0)
            return &profile->kernels[i];
    ck_abort_msg("no kernel %s", name);
    abort();
}

struct kt_kernel_row *sample_add(struct kt_profile *profile, struct sample_calls calls)
{
    struct kt_kernel_row *kernel = kernel_for(profile, calls.name, calls.device);
    struct kt_shape_row *shape = APPEND(kernel->shapes, kernel->shape_count);
    struct kt_stats *stats = &shape->stats;

    shape->dims = calls.dims;
    for (uint64_t i = 0; i < calls.timed; i++)
        kt_stats_add_reading(stats, calls.ns + i * 7919 % (calls.jitter_ns + 1),
                             (double)calls.calls / (double)calls.timed);
    stats->calls = calls.calls;
    stats->grouped = calls.dims.flags & KT_SHAPE_GROUPED ? calls.calls : 0;
    stats->total_ns = round(stats->readings.mean * (double)calls.calls);
    if (kt_stats_estimated(stats))
        stats->total_variance = pow(stats->total_ns / 196, 2); /* A margin of 1%. */
    kt_stats_merge(&kernel->stats, stats);

    kernel->sites =
        present(reallocarray(kernel->sites, kernel->site_count + 1, sizeof *kernel->sites));
    kernel->sites[kernel->site_count++] =
        (struct kt_site_row){calls.site, calls.calls, stats->total_ns, calls.work};
    kt_kernel_row_join_sites(kernel);
    return kernel;
}

struct kt_profile sample_empty(void)
{
    struct kt_profile profile = {
        .process = {strdup("train"), strdup("node1"), .budget = strdup("1s+1%"), .pid = 4242,
                    .rank = -1, .started_unix = 1700000000, .elapsed_ns = 5e9, .finished = true},
    };
    sample_device(&profile, KT_API_CUDA, "Model A");
    return profile;
}

static void add_cuda_kernels(struct kt_profile *profile, uint32_t stack)
{
    uint32_t step = sample_node(&profile->scopes, 0, "step");
    uint32_t forward = sample_node(&profile->scopes, step, "forward");
    uint32_t backward = sample_node(&profile->scopes, step, "backward");
    const char *add = "void at::native::vectorized_elementwise_kernel<4, "
                      "at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, "
                      "at::native::CUDAFunctor_add<float>, std::array<char*, 3ul>)";

    for (uint32_t scope = step; scope <= backward; scope++)
        profile->scopes.nodes[scope].entries = 10;
    sample_add(profile, (struct sample_calls){
                            "gemm", 100, 100, 2000000, .dims = {{64, 64, 1}, {256, 1, 1}, 49152},
                            .site = {forward, stack, KT_LEVEL_MACRO}, .work = {1e9, 4e12, 1e11}});
    struct kt_kernel_row *gemm = sample_add(
        profile,
        (struct sample_calls){"gemm", 200, 200, 500000, .dims = {{8, 8, 1}, {256, 1, 1}},
                              .site = {backward, 0, KT_LEVEL_MICRO}, .work = {1e9, 1e12, 0, 5000}});
    gemm->resources = (struct kt_resources){true, 168, 1024, 16};
    gemm->shapes[0].occupancy = 0.25;
    gemm->launch_ns = 1200000;
    sample_add(profile, (struct sample_calls){add, 30000, 12, 2000, 900,
                                              .dims = {{4, 1, 1}, {128, 1, 1}}, .site = {forward}});
    sample_add(profile,
               (struct sample_calls){add, 500, 6, 9000, 900, .dims = {{4096, 1, 1}, {128, 1, 1}}});
    sample_add(profile, (struct sample_calls){"graph of 2 kernels", 10, 10, 100000})->kind =
        KT_KIND_GRAPH;
    sample_add(profile,
               (struct sample_calls){"in_graph", 20,
                                     .dims = {{256, 1, 1}, {32, 1, 1}, 0, KT_SHAPE_GROUPED}});
    struct kt_kernel_row *stalled = sample_add(profile, (struct sample_calls){"stalled", 3});
    stalled->stats.lost = stalled->shapes->stats.lost = 3;
}

static void add_other_kernels(struct kt_profile *profile)
{
    uint32_t vulkan = sample_device(profile, KT_API_VULKAN, "Model B");
    uint32_t cpu = sample_device(profile, KT_API_CPU, "CPU");

    sample_add(profile, (struct sample_calls){"blur", 40, 40, 250000, .device = vulkan,
                                              .dims = {{0}, {8, 8, 1}, 0, KT_SHAPE_INDIRECT}});
    sample_add(profile, (struct sample_calls){"blur", 2, 2, 0, .device = vulkan,
                                              .dims = {{0, 1, 1}, {8, 8, 1}}});
    sample_add(profile, (struct sample_calls){"load", 10, 10, 3000000, .device = cpu,
                                              .site = {.level = KT_LEVEL_WHOLE}, .work = {6e6}})
        ->backend = strdup("avx2");
}

struct kt_profile sample_full(void)
{
    struct kt_profile profile = sample_empty();
    struct kt_device *device = profile.devices;

    *device =
        (struct kt_device){KT_API_CUDA, device->name, strdup("580.1"), strdup("gated event pairs"),
                           2250.5,      132,          50000,           2000};
    profile.host = (struct kt_host){1e9, 2e7, 1e7, 8e8, 3e8};
    add_cuda_kernels(&profile, sample_node(&profile.stacks, sample_node(&profile.stacks, 0, "main"),
                                           "run_layer"));
    add_other_kernels(&profile);
    for (uint64_t frame = 0; frame < 10; frame++) {
        kt_stats_add_reading(&profile.frames, 30000000 + frame * 1000000, 1);
        profile.frames.calls++;
        profile.frames.total_ns += (double)profile.frames.last_ns;
    }
    kt_profile_note(&profile, "estimated", "Some totals are estimates.");
    *APPEND(profile.events, profile.event_count) = (struct kt_event){5, 1, 9000000500, 250000};
    *APPEND(profile.events, profile.event_count) = (struct kt_event){0, 0, 9002000000, 500000};
    *APPEND(profile.events, profile.event_count) = (struct kt_event){0, 0, 9000000250, 2000000};
    return profile;
}

struct kt_kernel_row *sample_copy(struct kt_profile *profile, const char *name,
                                  struct kt_route route, uint64_t calls, uint64_t bytes,
                                  uint64_t ns)
{
    struct kt_kernel_row *row = sample_add(
        profile, (struct sample_calls){name, calls, calls, ns, .dims = kt_dims_of_bytes(bytes)});
    row->kind = KT_KIND_COPY;
    row->route = route;
    row->amount += calls * bytes;
    return row;
}

void sample_steps(struct kt_profile *profile, uint64_t count, double wall_ns)
{
    profile->steps = (struct kt_steps){
        KT_STEPS_PERIOD, NULL, count, count, wall_ns, kt_profile_work_ns(profile) / (double)count};
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        row->in_steps = (struct kt_in_steps){row->stats.calls, row->stats.total_ns};
        profile->steps.launches += (double)row->stats.calls / (double)count;
    }
    profile->activity.wall_ns = profile->activity.busy_ns = wall_ns * (double)count;
}

void sample_idle(struct kt_profile *profile, struct kt_idle idle)
{
    ck_assert(kt_activity_add_idle(&profile->activity, &idle));
    kt_activity_sort(&profile->activity);
    profile->activity.busy_ns -= idle.total_ns;
}

void sample_own(struct kt_profile *profile, const char *name, struct kt_origin origin,
                uint64_t calls, double total_ns)
{
    struct kt_origins *origins = &profile->origins;
    struct kt_kernel_row *row = sample_find(profile, name);

    if (!origins->count)
        *APPEND(origins->items, origins->count) = (struct kt_origin){0};
    if (!kt_origin_copy(APPEND(origins->items, origins->count), &origin))
        abort();
    *APPEND(row->origins, row->origin_count) =
        (struct kt_origin_row){(uint32_t)origins->count - 1, calls, total_ns};
}

struct kt_profile sample_training(void)
{
    struct kt_profile profile = sample_empty();
    uint32_t step = sample_node(&profile.scopes, 0, "step");

    profile.host = (struct kt_host){.wall_ns = 6e9};
    profile.scopes.nodes[step].entries = 100;
    profile.scopes.nodes[step].host_ns = 5e9;
    sample_copy(&profile, "copy to device", (struct kt_route){KT_HOST_TO_DEVICE, true}, 100,
                64 << 20, 8000000)
        ->sites->site.scope = step;
    sample_add(&profile, (struct sample_calls){"gemm", 400, 400, 5000000, .site = {step}});
    struct kt_kernel_row *pass = sample_add(&profile, (struct sample_calls){"sky", 100, 100, 9000});
    pass->kind = KT_KIND_PASS;
    pass->amount = 700;
    sample_add(&profile, (struct sample_calls){"adam", 100, 100, 1000});
    sample_steps(&profile, 100, 5e7);
    profile.activity.start_up_ns = 1e9;
    sample_idle(&profile, (struct kt_idle){KT_IDLE_HOST, "train.py:41", NULL, 2e9});
    sample_idle(&profile, (struct kt_idle){KT_IDLE_DRIVER, NULL, "cuMemAlloc", 99e6});
    *APPEND(profile.events, profile.event_count) = (struct kt_event){0, 0, 1000, 8000000};
    *APPEND(profile.events, profile.event_count) = (struct kt_event){3, 0, 9000000, 1000};
    *APPEND(profile.events, profile.event_count) = (struct kt_event){2, 0, 9500000, 9000};
    return profile;
}

static void make_hostile(char **text)
{
    char *hostile;
    if (asprintf(&hostile, "%s%s", HOSTILE_NAME, *text ? *text : "") < 0)
        abort();
    free(*text);
    *text = hostile;
}

struct kt_profile sample_hostile(void)
{
    struct kt_profile profile = sample_full();
    char **texts[] = {&profile.process.program,      &profile.process.host,
                      &profile.process.budget,       &profile.devices->name,
                      &profile.devices->driver,      &profile.devices->method,
                      &profile.scopes.nodes[2].name, &profile.stacks.nodes[1].name,
                      &profile.notes->code,          &profile.notes->message};

    for (size_t i = 0; i < KT_LENGTH(texts); i++)
        make_hostile(texts[i]);
    for (size_t i = 0; i < profile.kernel_count; i++) {
        make_hostile(&profile.kernels[i].name);
        make_hostile(&profile.kernels[i].symbol);
        make_hostile(&profile.kernels[i].id);
        make_hostile(&profile.kernels[i].backend);
    }
    profile.devices->api = profile.kernels->api = KT_API_UNKNOWN;
    profile.kernels->kind = KT_KIND_UNKNOWN;
    profile.devices->unknown_api = strdup(HOSTILE_NAME);
    profile.kernels->unknown_api = strdup(HOSTILE_NAME);
    profile.kernels->unknown_kind = strdup(HOSTILE_NAME);
    return profile;
}

const char *written(const struct kt_profile *profile, const char *extension,
                    const struct kt_view_options *options)
{
    static char *text;
    size_t bytes;

    free(text);
    FILE *out = present(open_memstream(&text, &bytes));
    ck_assert(kt_report_write(present((void *)kt_format_of(extension)), profile, options, out));
    ck_assert_int_eq(fclose(out), 0);
    return text;
}

struct kt_profile stored(struct kt_profile profile)
{
    const char *json = written(&profile, ".json", NULL);
    struct kt_error error;

    kt_profile_free(&profile);
    ck_assert_msg(parse_report(json, strlen(json), &profile, &error), "%s", error.message);
    return profile;
}

void assert_fits(const char *text, size_t columns, size_t lines)
{
    char *copy = present(strdup(text));
    size_t count = 0;

    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && rest; count++)
        if (kt_text_width(line) > columns)
            ck_abort_msg("over %zu columns: %s", columns, line);
    free(copy);
    ck_assert_msg(count <= lines, "%zu lines:\n%.3500s", count, text);
}

struct kt_profile merged(struct kt_profile *inputs, size_t count)
{
    struct kt_merge *merge = present(kt_merge_new());
    struct kt_profile result;
    struct kt_error error;

    for (size_t i = 0; i < count; i++) {
        ck_assert_msg(kt_merge_add(merge, &inputs[i], &error), "%s", error.message);
        kt_profile_free(&inputs[i]);
    }
    ck_assert(kt_merge_finish(merge, &result));
    kt_merge_free(merge);
    return result;
}
