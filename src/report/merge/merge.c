#include "report/merge/merge.h"

#include "base/grow.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/model/bounds.h"
#include "core/model/builds.h"
#include "report/derive.h"
#include "report/json/format.h"
#include "report/merge/rows.h"
#include "report/merge/steps.h"
#include "report/merge/sums.h"
#include "report/names/category.h"

#include <math.h>

/* Each map takes a hash to an index plus one. */
struct kt_merge {
    struct kt_profile sum; /* All but its kernels. */
    struct kt_row_sum *rows;
    size_t row_count;
    struct kt_map rows_by_id, rows_by_build; /* The first row with an id, and its namesakes. */
    struct kt_map scopes_by_name, stacks_by_name, ranks_by_identity, notes_by_code;
    struct kt_map python_stacks_by_name, origins_by_hash;
    struct kt_sums sums;
    struct kt_step_sum steps;
    size_t repeated_ranks;
    bool dropped_timeline;
};

static size_t find(struct kt_map *map, uint64_t hash)
{
    return (uintptr_t)kt_map_get(map, hash);
}

static bool remember_last(struct kt_map *map, uint64_t hash, size_t count)
{
    return kt_map_put(map, hash, (void *)(uintptr_t)count);
}

static bool past_limit(struct kt_error *error, const char *things, int limit)
{
    return kt_fail(error, "the merge would have more %s than the limit of %d", things, limit);
}

struct kt_merge *kt_merge_new(void)
{
    struct kt_merge *merge = calloc(1, sizeof *merge);
    if (merge)
        merge->sum.process = (struct kt_process){.rank = -1, .finished = true};
    return merge;
}

/* Keeps a text for as long as every input agrees on it. */
static bool agree(char **kept, const char *text, bool is_first)
{
    if (is_first)
        return kt_copy_text(kept, text);
    if (*kept && (!text || strcmp(*kept, text) != 0)) {
        free(*kept);
        *kept = NULL;
    }
    return true;
}

/* Keeps the words that every input starts with, since a launcher gives each rank its own last. */
static bool agree_on_start(char **kept, const char *text, bool is_first)
{
    size_t same = 0;
    if (is_first || !*kept || !text || strcmp(*kept, text) == 0)
        return agree(kept, text, is_first);
    while ((*kept)[same] == text[same])
        same++;
    while (same && !(strchr(" ", (*kept)[same]) && strchr(" ", text[same])))
        same--;

    char *start = NULL;
    if (same && asprintf(&start, "%.*s ...", (int)same, text) < 0)
        return false;
    free(*kept);
    *kept = start;
    return true;
}

static bool add_process(struct kt_profile *sum, const struct kt_profile *input)
{
    struct kt_process *into = &sum->process;
    const struct kt_process *from = &input->process;
    bool is_first = !sum->rank_count;

    sum->host.wall_ns += input->host.wall_ns;
    sum->host.wait_ns += input->host.wait_ns;
    sum->host.added_ns += input->host.added_ns;
    sum->host.launching_wall_ns += input->host.launching_wall_ns;
    sum->host.launching_gpu_ns += input->host.launching_gpu_ns;
    sum->submits.count += input->submits.count;
    sum->submits.timed += input->submits.timed;
    sum->submits.total_ns += input->submits.total_ns;
    sum->submits.unexplained_ns += input->submits.unexplained_ns;
    if (is_first || from->started_unix < into->started_unix)
        into->started_unix = from->started_unix;
    into->elapsed_ns = fmax(into->elapsed_ns, from->elapsed_ns);
    into->finished &= from->finished;
    sum->operations_unknown |= input->operations_unknown;
    return agree(&into->program, from->program, is_first) &&
           agree_on_start(&into->command, from->command, is_first) &&
           agree(&into->host, from->host, is_first) &&
           agree(&into->budget, from->budget, is_first) &&
           kt_stats_merge(&sum->frames, &input->frames);
}

static struct kt_rank rank_of(const struct kt_profile *input)
{
    struct kt_rank rank = {
        .host = input->process.host,
        .rank = input->process.rank,
        .pid = input->process.pid,
        .started_unix = input->process.started_unix,
        .gpu_ns = kt_profile_gpu_ns(input),
        .wall_ns = input->host.wall_ns,
        .wait_ns = input->host.wait_ns,
        .finished = input->process.finished,
        .steps = input->steps.count,
    };
    for (size_t i = 0; i < input->kernel_count; i++) {
        const struct kt_kernel_row *row = &input->kernels[i];
        if (!kt_apis[row->api].on_gpu || !kt_row_is_in(row, KT_KERNEL_ROWS))
            continue;
        rank.calls += row->stats.calls;
        if (kt_category_of(row) == KT_CATEGORY_COMMUNICATION) {
            rank.collective_ns += row->stats.total_ns;
            rank.collective_ns_per_step += fmax(kt_row_per_step(input, row).ns, 0);
        }
    }
    return rank;
}

static bool add_rank(struct kt_merge *merge, const struct kt_rank *rank, struct kt_error *error)
{
    int64_t numbers[] = {rank->rank, rank->pid, rank->started_unix};
    uint64_t identity =
        kt_hash_text(rank->host ? rank->host : "", kt_hash(numbers, sizeof numbers, 0));
    if (merge->sum.rank_count == KT_MAX_REPORT_RANKS)
        return past_limit(error, "ranks", KT_MAX_REPORT_RANKS);

    struct kt_rank *copy = KT_APPEND(merge->sum.ranks, merge->sum.rank_count);
    if (!copy)
        return false;
    *copy = *rank;
    merge->repeated_ranks += find(&merge->ranks_by_identity, identity) != 0;
    return kt_copy_text(&copy->host, rank->host) &&
           remember_last(&merge->ranks_by_identity, identity, merge->sum.rank_count);
}

static bool add_ranks(struct kt_merge *merge, const struct kt_profile *input,
                      struct kt_error *error)
{
    if (!input->rank_count) {
        struct kt_rank rank = rank_of(input);
        return add_rank(merge, &rank, error);
    }
    for (size_t i = 0; i < input->rank_count; i++)
        if (!add_rank(merge, &input->ranks[i], error))
            return false;
    return true;
}

/* GPUs of one model are one device, so that ranks add up wherever they ran. */
static bool add_device(struct kt_profile *sum, const struct kt_device *device, uint32_t *index,
                       struct kt_error *error)
{
    for (*index = 0; *index < sum->device_count; ++*index) {
        struct kt_device *known = &sum->devices[*index];
        if (strcmp(kt_device_api(known), kt_device_api(device)) == 0 &&
            strcmp(known->name, device->name) == 0)
            return agree(&known->driver, device->driver, false);
    }
    if (sum->device_count == KT_MAX_DEVICES)
        return past_limit(error, "devices", KT_MAX_DEVICES);

    struct kt_device *copy = KT_APPEND(sum->devices, sum->device_count);
    if (!copy)
        return false;
    *copy = *device;
    copy->driver = copy->method = copy->unknown_api = NULL;
    return kt_copy_text(&copy->name, device->name) && kt_copy_text(&copy->driver, device->driver) &&
           kt_copy_text(&copy->method, device->method) &&
           kt_copy_text(&copy->unknown_api, device->unknown_api);
}

/* Fills in where each node of the input went. */
static bool add_tree(struct kt_tree *sum, struct kt_map *by_name, const struct kt_tree *input,
                     uint32_t *moved_to, struct kt_error *error)
{
    for (size_t i = 0; i < input->count; i++) {
        const struct kt_node *node = &input->nodes[i];
        uint32_t parent = moved_to[node->parent];
        uint64_t hash = i ? kt_hash_text(node->name, parent) : 0;
        size_t found = find(by_name, hash);
        if (!found) {
            if (sum->count == KT_MAX_REPORT_NODES)
                return past_limit(error, "scopes or stack frames", KT_MAX_REPORT_NODES);
            struct kt_node *copy = KT_APPEND(sum->nodes, sum->count);
            if (!copy || !kt_copy_text(&copy->name, node->name) ||
                !remember_last(by_name, hash, sum->count))
                return false;
            copy->parent = parent;
            found = sum->count;
        }
        moved_to[i] = (uint32_t)found - 1;
        sum->nodes[found - 1].folded |= node->folded;
        sum->nodes[found - 1].entries += node->entries;
        sum->nodes[found - 1].host_ns += node->host_ns;
    }
    return true;
}

static bool add_origin(struct kt_merge *merge, const struct kt_origin *origin, uint32_t *index,
                       struct kt_error *error)
{
    struct kt_origins *sum = &merge->sum.origins;
    uint64_t hash = kt_origin_hash(origin);
    size_t found = find(&merge->origins_by_hash, hash);

    *index = (uint32_t)(found ? found - 1 : sum->count);
    if (found)
        return true;
    if (sum->count == KT_MAX_REPORT_NODES)
        return past_limit(error, "origins", KT_MAX_REPORT_NODES);
    struct kt_origin *copy = KT_APPEND(sum->items, sum->count);
    return copy && kt_origin_copy(copy, origin) &&
           remember_last(&merge->origins_by_hash, hash, sum->count);
}

/* Fills in where each origin of the input went. */
static bool add_origins(struct kt_merge *merge, const struct kt_profile *input, uint32_t *moved_to,
                        struct kt_error *error)
{
    uint32_t *stacks = calloc(input->python_stacks.count + 1, sizeof *stacks);
    bool added = stacks && add_tree(&merge->sum.python_stacks, &merge->python_stacks_by_name,
                                    &input->python_stacks, stacks, error);

    for (size_t i = 0; added && i < input->origins.count; i++) {
        struct kt_origin origin = input->origins.items[i];
        origin.stack = stacks[origin.stack];
        added = add_origin(merge, &origin, &moved_to[i], error);
    }
    free(stacks);
    return added;
}

/* An older report names no builds, and leaves only the resources to go by. */
static bool may_be_same_build(const struct kt_kernel_row *a, const struct kt_kernel_row *b)
{
    const struct kt_resources *left = &a->resources, *right = &b->resources;

    if (a->build && b->build)
        return a->build == b->build;
    return !left->known || !right->known ||
           (left->registers == right->registers && left->local_bytes == right->local_bytes &&
            left->static_shared_bytes == right->static_shared_bytes);
}

static bool add_kernel(struct kt_merge *merge, const struct kt_kernel_row *kernel, uint32_t device,
                       const struct kt_renumbering *renumbering, struct kt_error *error)
{
    uint64_t id = kt_namesake_hash(kernel) + device, build = id + ((uint64_t)kernel->build << 32);
    size_t first = find(&merge->rows_by_id, id);
    size_t found = first && may_be_same_build(&merge->rows[first - 1].row, kernel)
                       ? first
                       : find(&merge->rows_by_build, build);

    if (!found) {
        if (merge->row_count == KT_MAX_REPORT_KERNELS)
            return past_limit(error, "kernels", KT_MAX_REPORT_KERNELS);
        struct kt_row_sum *row = KT_APPEND(merge->rows, merge->row_count);
        if (!row || !kt_row_sum_start(row, kernel, device) ||
            !(first ? remember_last(&merge->rows_by_build, build, merge->row_count)
                    : remember_last(&merge->rows_by_id, id, merge->row_count)))
            return false;
        found = merge->row_count;
    }
    return kt_row_sum_add(&merge->rows[found - 1], kernel, renumbering);
}

static bool add_kernels(struct kt_merge *merge, const struct kt_profile *input, uint32_t first_rank,
                        struct kt_error *error)
{
    struct kt_profile *sum = &merge->sum;
    uint32_t *scopes = calloc(input->scopes.count + 1, sizeof *scopes);
    uint32_t *stacks = calloc(input->stacks.count + 1, sizeof *stacks);
    uint32_t *origins = calloc(input->origins.count + 1, sizeof *origins);
    uint32_t *devices = calloc(input->device_count + 1, sizeof *devices);
    struct kt_renumbering renumbering = {scopes, stacks, origins, first_rank,
                                         input->rank_count > 0};

    bool added = scopes && stacks && origins && devices &&
                 add_origins(merge, input, origins, error) &&
                 add_tree(&sum->scopes, &merge->scopes_by_name, &input->scopes, scopes, error) &&
                 add_tree(&sum->stacks, &merge->stacks_by_name, &input->stacks, stacks, error);
    for (size_t i = 0; added && i < input->device_count; i++)
        added = add_device(sum, &input->devices[i], &devices[i], error);
    for (size_t i = 0; added && i < input->kernel_count; i++) {
        const struct kt_kernel_row *kernel = &input->kernels[i];
        added = add_kernel(merge, kernel, devices[kernel->device], &renumbering, error);
    }
    free(scopes);
    free(stacks);
    free(origins);
    free(devices);
    return added;
}

/* Keeps the first message for a code, and names its rank, since the counts in it are one rank's. */
static bool add_note(struct kt_merge *merge, const char *code, const char *message,
                     const struct kt_rank *rank)
{
    uint64_t hash = kt_hash_text(code, 0);
    if (find(&merge->notes_by_code, hash) || merge->sum.note_count == KT_MAX_REPORT_NOTES)
        return true;
    bool added = rank ? kt_profile_note(&merge->sum, code, "%s (First seen in %s.)", message,
                                        kt_rank_label(rank).text)
                      : kt_profile_note(&merge->sum, code, "%s", message);
    return added && remember_last(&merge->notes_by_code, hash, merge->sum.note_count);
}

bool kt_merge_add(struct kt_merge *merge, const struct kt_profile *input, struct kt_error *error)
{
    uint32_t first_rank = (uint32_t)merge->sum.rank_count;

    *error = (struct kt_error){0};
    merge->dropped_timeline |= input->event_count > 0;
    bool added = kt_sums_add(&merge->sums, input, error) && add_process(&merge->sum, input) &&
                 kt_step_sum_add(&merge->steps, input) && add_ranks(merge, input, error) &&
                 add_kernels(merge, input, first_rank, error);
    added = added &&
            kt_failure_merge(&merge->sum.failure, &input->failure,
                             input->rank_count ? NULL
                                               : kt_rank_label(&merge->sum.ranks[first_rank]).text);
    for (size_t i = 0; added && i < input->note_count; i++)
        added = add_note(merge, input->notes[i].code, input->notes[i].message,
                         input->rank_count ? NULL : &merge->sum.ranks[first_rank]);
    return added || kt_fail(error, "out of memory");
}

static bool note_if(struct kt_merge *merge, bool holds, const char *code, const char *message)
{
    return !holds || add_note(merge, code, message, NULL);
}

static bool finish_row(struct kt_merge *merge, struct kt_row_sum *sum, struct kt_kernel_row *row)
{
    bool was_priced = false;
    for (size_t i = 0; sum->has_reading && i < sum->untimed.row.shape_count; i++)
        was_priced |=
            sum->untimed.row.shapes[i].stats.calls > sum->untimed.row.shapes[i].stats.grouped;

    return kt_row_sum_finish(sum, row) &&
           note_if(merge, was_priced, "merge-priced",
                   "Some ranks have no reading of a kernel that others timed. Their calls are "
                   "priced at the others' mean in its total, and left out of its spread and of "
                   "their own GPU time.") &&
           note_if(merge, sum->shapes_overflowed, "merge-shape-limit",
                   "A kernel's shapes past the first 256 share one row.");
}

bool kt_merge_finish(struct kt_merge *merge, struct kt_profile *result)
{
    struct kt_profile *sum = &merge->sum;

    sum->kernels = calloc(merge->row_count + 1, sizeof *sum->kernels);
    bool finished = sum->kernels &&
                    note_if(merge, merge->dropped_timeline, "merge-timeline",
                            "Timelines are left out of a merge: open each rank's own report.") &&
                    note_if(merge, kt_step_sum_drops_steps(&merge->steps), "merge-steps",
                            "Only some inputs have steps, so the merge has none.") &&
                    note_if(merge, merge->repeated_ranks > 0, "merge-repeated",
                            "The same process is in more than one input, and counts each time.");
    for (size_t i = 0; finished && i < merge->row_count; i++)
        finished = finish_row(merge, &merge->rows[i], &sum->kernels[sum->kernel_count++]);

    finished = finished && kt_step_sum_finish(&merge->steps, sum) && kt_profile_tag_builds(sum);
    if (!finished)
        kt_profile_free(sum);
    *result = *sum;
    *sum = (struct kt_profile){0};
    return finished;
}

void kt_merge_free(struct kt_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->row_count; i++)
        kt_row_sum_free(&merge->rows[i]);
    free(merge->rows);
    kt_step_sum_free(&merge->steps);
    kt_profile_free(&merge->sum);
    kt_map_free(&merge->rows_by_id);
    kt_map_free(&merge->rows_by_build);
    kt_map_free(&merge->scopes_by_name);
    kt_map_free(&merge->stacks_by_name);
    kt_map_free(&merge->python_stacks_by_name);
    kt_map_free(&merge->origins_by_hash);
    kt_map_free(&merge->ranks_by_identity);
    kt_map_free(&merge->notes_by_code);
    free(merge);
}
