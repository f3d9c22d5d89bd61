#include "report/json/read.h"

#include "base/grow.h"
#include "core/model/bounds.h"
#include "report/analysis/stored_steps.h"
#include "report/failure/read_member.h"
#include "report/json/format.h"
#include "report/json/infer_waiting.h"
#include "report/json/read_kernel.h"
#include "report/json/read_steps.h"
#include "report/json/scan.h"
#include "report/origins/read_members.h"
#include "report/units.h"

#include <errno.h>
#include <float.h>
#include <sys/stat.h>

struct reader {
    struct kt_profile *profile;
    struct kt_profile operations; /* Their rows and events, until the whole file is checked. */
    struct kt_error *error;       /* What rules the file out at once. */
    /* A fault in the content waits, since a later "format" may be what explains it. */
    struct kt_error fault;
    uint32_t seen; /* A bit for each section. */
    bool is_huge;
    bool tells_steps; /* It has the member, if only as null: its run was searched for steps. */
};

static int64_t as_identifier(struct kt_place place, int64_t fallback)
{
    return place.value ? (int64_t)kt_as_number(place, -1, 0x1p53) : fallback;
}

static void read_identity(const struct kt_place *object, struct kt_rank *rank)
{
    struct kt_place finished = kt_field(object, "finished");

    rank->host = kt_as_text(kt_field(object, "host"));
    rank->pid = as_identifier(kt_field(object, "pid"), 0);
    rank->rank = as_identifier(kt_field(object, "rank"), -1);
    rank->started_unix = as_identifier(kt_field(object, "started_unix"), 0);
    rank->finished = !finished.value || kt_as_bool(finished);
}

static void read_process(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_rank identity;
    read_identity(object, &identity);
    profile->process = (struct kt_process){
        .program = kt_as_text(kt_field(object, "program")),
        .command = kt_as_text(kt_field(object, "command")),
        .host = identity.host,
        .budget = kt_as_text(kt_field(object, "budget")),
        .pid = identity.pid,
        .rank = identity.rank,
        .started_unix = identity.started_unix,
        .elapsed_ns = kt_as_ns(kt_field(object, "elapsed_ns")),
        .finished = identity.finished,
    };
}

static void read_host(const struct kt_place *object, struct kt_profile *profile)
{
    profile->host = (struct kt_host){
        .wall_ns = kt_as_amount(kt_field(object, "wall_ns")),
        .wait_ns = kt_as_amount(kt_field(object, "wait_ns")),
        .added_ns = kt_as_amount(kt_field(object, "added_ns")),
        .launching_wall_ns = kt_as_amount(kt_field(object, "launching_wall_ns")),
        .launching_gpu_ns = kt_as_amount(kt_field(object, "launching_gpu_ns")),
    };
}

static void read_submits(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_submits *submits = &profile->submits;

    submits->count = kt_as_count(kt_field(object, "count"));
    submits->timed = kt_as_count(kt_field(object, "timed"));
    submits->total_ns = kt_as_total_ns(kt_field(object, "total_ns"));
    submits->unexplained_ns =
        kt_as_number(kt_field(object, "unexplained_ns"), 0, submits->total_ns);
}

static void read_frames(const struct kt_place *object, struct kt_profile *profile)
{
    kt_read_stats(object, &profile->frames);
}

static void read_device(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_device *device = KT_APPEND(profile->devices, profile->device_count);
    if (!kt_allocated(object, device))
        return;
    *device = (struct kt_device){
        .name = kt_as_text(kt_required(kt_field(object, "name"))),
        .driver = kt_as_text(kt_field(object, "driver")),
        .method = kt_as_text(kt_field(object, "method")),
        .offset_ns = kt_as_ns(kt_field(object, "offset_ns")),
        .multiprocessors = kt_as_u32(kt_field(object, "multiprocessors")),
        .peak_gflops = kt_as_number(kt_field(object, "peak_gflops"), 0, DBL_MAX),
        .peak_gbps = kt_as_number(kt_field(object, "peak_gbps"), 0, DBL_MAX),
    };
    device->api = kt_read_api(kt_field(object, "api"), &device->unknown_api);
}

/* A kernel's sites come before the rest of it, so its row may have been started. */
static struct kt_kernel_row *row_at(const struct kt_place *object, struct kt_profile *profile)
{
    if (object->index < profile->kernel_count)
        return &profile->kernels[object->index];
    return kt_allocated(object, KT_APPEND(profile->kernels, profile->kernel_count));
}

static void read_kernel(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_kernel_row *kernel = row_at(object, profile);
    if (kernel)
        kt_read_kernel(object, false, kernel);
}

static void read_operation(const struct kt_place *object, struct kt_profile *operations)
{
    struct kt_kernel_row *row = row_at(object, operations);
    if (row)
        kt_read_kernel(object, true, row);
}

/* These grow with the scopes of every input of a merge. Tags are worked out again from sites. */
static const struct kt_json_split long_arrays = {{"kernels", "operations"},
                                                 {"sites", "tags", "origins"}};

static void read_kernel_part(const struct kt_place *object, const struct kt_json_member *member,
                             struct kt_profile *profile)
{
    struct kt_kernel_row *kernel = row_at(object, profile);
    struct kt_place element = {member->value, object->error, object, member->part_key,
                               member->part_index};

    if (kernel && strcmp(member->part_key, "sites") == 0)
        kt_read_site(&element, kernel);
    else if (kernel && strcmp(member->part_key, "origins") == 0)
        kt_read_row_origin(&element, kernel);
}

static void read_node(const struct kt_place *object, struct kt_tree *tree)
{
    struct kt_node *node = KT_APPEND(tree->nodes, tree->count);
    struct kt_place parent = kt_field(object, "parent");
    size_t depth = 0;
    if (!kt_allocated(object, node))
        return;

    *node = (struct kt_node){.name = kt_as_text(kt_required(kt_field(object, "name"))),
                             .parent = kt_as_u32(parent),
                             .entries = kt_as_count(kt_field(object, "entries")),
                             .host_ns = kt_as_amount(kt_field(object, "host_ns")),
                             .folded = kt_as_bool(kt_field(object, "folded"))};
    if (node->parent && node->parent >= object->index) {
        kt_fault(parent, "%u is not an earlier entry", node->parent);
        return;
    }
    for (uint32_t at = node->parent; at; at = tree->nodes[at].parent)
        depth++;
    if (depth >= KT_MAX_REPORT_TREE_DEPTH)
        kt_fault(*object, "nested deeper than the limit of %d", KT_MAX_REPORT_TREE_DEPTH);
}

static void read_scope(const struct kt_place *object, struct kt_profile *profile)
{
    read_node(object, &profile->scopes);
}

static void read_stack_frame(const struct kt_place *object, struct kt_profile *profile)
{
    read_node(object, &profile->stacks);
}

static void read_python_frame(const struct kt_place *object, struct kt_profile *profile)
{
    read_node(object, &profile->python_stacks);
}

static void read_note(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_note *note = KT_APPEND(profile->notes, profile->note_count);
    if (kt_allocated(object, note))
        *note = (struct kt_note){kt_as_text(kt_required(kt_field(object, "code"))),
                                 kt_as_text(kt_required(kt_field(object, "message")))};
}

static void read_event(const struct kt_place *object, enum kt_rows part, struct kt_profile *profile)
{
    struct kt_event *event = KT_APPEND(profile->events, profile->event_count);
    if (kt_allocated(object, event))
        *event =
            (struct kt_event){kt_as_u32(kt_required(kt_field(object, kt_json_parts[part].row))),
                              kt_as_u32(kt_field(object, "lane")),
                              kt_as_count(kt_required(kt_field(object, "start_ns"))),
                              kt_as_count(kt_required(kt_field(object, "duration_ns")))};
}

static void read_kernel_event(const struct kt_place *object, struct kt_profile *profile)
{
    read_event(object, KT_KERNEL_ROWS, profile);
}

static void read_operation_event(const struct kt_place *object, struct kt_profile *operations)
{
    read_event(object, KT_OPERATION_ROWS, operations);
}

static void read_rank(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_rank *rank = KT_APPEND(profile->ranks, profile->rank_count);
    if (!kt_allocated(object, rank))
        return;
    read_identity(object, rank);
    rank->calls = kt_as_count(kt_field(object, "calls"));
    rank->gpu_ns = kt_as_total_ns(kt_field(object, "gpu_ns"));
    rank->wall_ns = kt_as_amount(kt_field(object, "wall_ns"));
    rank->wait_ns = kt_as_amount(kt_field(object, "wait_ns"));
    rank->steps = kt_as_count(kt_field(object, "steps"));
    rank->collective_ns = kt_as_amount(kt_field(object, "collective_ns"));
    rank->collective_ns_per_step = kt_as_amount(kt_field(object, "collective_ns_per_step"));
}

enum { FORMAT_SECTION, KERNELS_SECTION, OPERATIONS_SECTION, STEPS_SECTION };

static const struct section {
    const char *key;
    void (*read)(const struct kt_place *object, struct kt_profile *profile);
    size_t most_elements; /* 0 when it is not an array. */
    bool of_operations;
} sections[] = {
    [FORMAT_SECTION] = {"format"},
    [KERNELS_SECTION] = {"kernels", read_kernel, KT_MAX_REPORT_KERNELS},
    [OPERATIONS_SECTION] = {"operations", read_operation, KT_MAX_REPORT_KERNELS, true},
    [STEPS_SECTION] = {"steps", kt_read_steps},
    {"activity", kt_read_activity},
    {"failure", kt_read_failure},
    {"operation_timeline", read_operation_event, SIZE_MAX, true},
    {"timeline", read_kernel_event, SIZE_MAX},
    {"scopes", read_scope, KT_MAX_REPORT_NODES},
    {"stacks", read_stack_frame, KT_MAX_REPORT_NODES},
    {"python_stacks", read_python_frame, KT_MAX_REPORT_NODES},
    {"origins", kt_read_origin, KT_MAX_REPORT_NODES},
    {"ranks", read_rank, KT_MAX_REPORT_RANKS},
    {"devices", read_device, KT_MAX_DEVICES},
    {"notes", read_note, KT_MAX_REPORT_NOTES},
    {"process", read_process},
    {"host", read_host},
    {"submits", read_submits},
    {"frames", read_frames},
};

static bool read_format(struct kt_place place)
{
    uint64_t format = json_object_is_type(place.value, json_type_string) ? 0 : kt_as_count(place);
    if (format > KT_JSON_FORMAT)
        return kt_fail(place.error,
                       "format %.0f is newer than this ktrace, which reads format %d: upgrade it",
                       (double)format, KT_JSON_FORMAT);
    return (format == KT_JSON_FORMAT && !place.error->message[0]) ||
           kt_fail(place.error, "not a ktrace report: \"format\" is not the number %d",
                   KT_JSON_FORMAT);
}

static void read_section(struct reader *reader, const struct section *section,
                         const struct kt_json_member *member)
{
    bool is_element = member->kind == KT_JSON_ELEMENT || member->kind == KT_JSON_PART;
    struct kt_place place = {member->value, &reader->fault, NULL, section->key,
                             is_element ? member->index : KT_NO_INDEX};
    struct kt_profile *into = section->of_operations ? &reader->operations : reader->profile;

    if (member->kind == KT_JSON_VALUE && !member->value)
        return;
    if ((member->kind == KT_JSON_VALUE) != !section->most_elements)
        kt_fault(place, "expected an %s", section->most_elements ? "array" : "object");
    else if (is_element && member->index >= section->most_elements)
        kt_fail(place.error, "more %s than the limit of %zu", section->key, section->most_elements);
    else if (member->kind == KT_JSON_PART)
        read_kernel_part(&place, member, into);
    else if (member->kind != KT_JSON_ARRAY && kt_is_object(kt_required(place)))
        section->read(&place, into);
}

static bool take_member(void *context, const struct kt_json_member *member)
{
    struct reader *reader = context;
    size_t index = 0;

    if (strcmp(member->key, "diff_format") == 0)
        return kt_fail(reader->error, "it is a diff, not a report: name one of the reports that "
                                      "`ktrace diff` compared");
    while (index < KT_LENGTH(sections) && strcmp(sections[index].key, member->key) != 0)
        index++;
    if (index == KT_LENGTH(sections))
        return reader->seen || !reader->is_huge ||
               kt_fail(reader->error,
                       "not a ktrace report: it is larger than %d MiB, and does "
                       "not start as one",
                       KT_MAX_ENTRY_BYTES >> 20);
    bool starts_section = member->kind == KT_JSON_VALUE || member->kind == KT_JSON_ARRAY;
    if (starts_section && reader->seen & 1U << index)
        return kt_fail(reader->error, "\"%s\" is given twice", sections[index].key);
    if (member->kind != KT_JSON_VALUE || member->value)
        reader->seen |= 1U << index;
    reader->tells_steps |= index == STEPS_SECTION;

    if (index == FORMAT_SECTION &&
        !read_format((struct kt_place){member->value, reader->error, NULL, "format", KT_NO_INDEX}))
        return false;
    if (index != FORMAT_SECTION && !reader->fault.message[0])
        read_section(reader, &sections[index], member);
    if (reader->fault.message[0] && reader->seen & 1U << FORMAT_SECTION)
        return kt_fail(reader->error, "%s", reader->fault.message);
    return true;
}

static bool check_row(const struct kt_profile *profile, const struct kt_kernel_row *row,
                      const char *key, size_t index, struct kt_error *error)
{
    const struct kt_spread *spread = &row->spread;

    if (row->device >= profile->device_count)
        return kt_fail(error, "%s[%zu].device: there is no device %u", key, index, row->device);
    if (spread->totals.weight > 0 &&
        (spread->fastest >= profile->rank_count || spread->slowest >= profile->rank_count))
        return kt_fail(error, "%s[%zu].spread: names a rank that \"ranks\" lacks", key, index);
    for (size_t i = 0; i < row->site_count; i++) {
        struct kt_site site = row->sites[i].site;
        if (site.scope && site.scope >= profile->scopes.count)
            return kt_fail(error, "%s[%zu].sites: there is no scope %u", key, index, site.scope);
        if (site.stack && site.stack >= profile->stacks.count)
            return kt_fail(error, "%s[%zu].sites: there is no stack %u", key, index, site.stack);
    }
    return kt_check_row_origins(profile, row, key, index, error);
}

static bool check_part(const struct reader *reader, enum kt_rows part, double *calls)
{
    const struct kt_profile *held = part == KT_KERNEL_ROWS ? reader->profile : &reader->operations;
    const char *row = kt_json_parts[part].row;

    for (size_t i = 0; i < held->kernel_count; i++) {
        if (!check_row(reader->profile, &held->kernels[i], kt_json_parts[part].rows, i,
                       reader->error))
            return false;
        *calls += (double)held->kernels[i].stats.calls;
    }
    for (size_t i = 0; i < held->event_count; i++)
        if (held->events[i].kernel >= held->kernel_count)
            return kt_fail(reader->error, "%s[%zu].%s: there is no %s %u",
                           kt_json_parts[part].timeline, i, row, row, held->events[i].kernel);
    return true;
}

static bool check_whole(const struct reader *reader)
{
    double calls = 0;

    for (size_t i = FORMAT_SECTION; i <= KERNELS_SECTION; i++)
        if (!(reader->seen & 1U << i))
            return kt_fail(reader->error, "not a ktrace report: it has no \"%s\"", sections[i].key);
    if (!kt_check_origins(reader->profile, reader->error) ||
        !check_part(reader, KT_KERNEL_ROWS, &calls) ||
        !check_part(reader, KT_OPERATION_ROWS, &calls))
        return false;
    return calls <= KT_MAX_REPORT_COUNT ||
           kt_fail(reader->error, "calls add up to more than the limit of %g", KT_MAX_REPORT_COUNT);
}

/* Moves the operations' rows and events in after the kernels'. */
static bool join_operations(struct reader *reader)
{
    struct kt_profile *profile = reader->profile, *operations = &reader->operations;

    for (size_t i = 0; i < operations->event_count; i++) {
        struct kt_event *event = KT_APPEND(profile->events, profile->event_count);
        if (!event)
            return kt_fail(reader->error, "out of memory");
        *event = operations->events[i];
        event->kernel += (uint32_t)profile->kernel_count;
    }
    for (size_t i = 0; i < operations->kernel_count; i++) {
        struct kt_kernel_row *row = KT_APPEND(profile->kernels, profile->kernel_count);
        if (!row)
            return kt_fail(reader->error, "out of memory");
        *row = operations->kernels[i];
        operations->kernels[i] = (struct kt_kernel_row){0};
    }
    return true;
}

/* Works out what an older report does not store. */
static bool complete(const struct reader *reader)
{
    struct kt_profile *profile = reader->profile;

    profile->operations_unknown = !(reader->seen & 1U << OPERATIONS_SECTION);
    kt_infer_waiting(profile);
    kt_complete_steps(profile);
    return reader->tells_steps || kt_derive_steps(profile) ||
           kt_fail(reader->error, "out of memory");
}

bool kt_report_read(const char *path, struct kt_profile *profile, struct kt_error *error)
{
    FILE *in = fopen(path, "re");
    struct reader reader = {profile, .error = error};
    struct stat status;

    *profile = (struct kt_profile){0};
    *error = (struct kt_error){0};
    if (!in)
        return kt_fail(error, "%s", strerror(errno));
    reader.is_huge = fstat(fileno(in), &status) == 0 && status.st_size > KT_MAX_ENTRY_BYTES;

    locale_t previous = uselocale(kt_c_locale());
    profile->process = (struct kt_process){.rank = -1, .finished = true};
    bool read = kt_json_scan(in, &long_arrays, take_member, &reader, error) &&
                check_whole(&reader) && join_operations(&reader);
    uselocale(previous);
    fclose(in);
    kt_profile_free(&reader.operations);
    if (read && complete(&reader))
        return true;
    kt_profile_free(profile);
    return false;
}
