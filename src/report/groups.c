#include "report/groups.h"

#include "core/model/builds.h"
#include "report/derive.h"
#include "report/names/category.h"
#include "report/names/simplify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct kt_grouping_traits kt_groupings[KT_BY_COUNT] = {
    [KT_BY_KERNEL] = {"Kernel", "Kernels", .has_steps = true},
    [KT_BY_FAMILY] = {"Family", "Kernels by family", .has_steps = true},
    [KT_BY_SHAPE] = {"Kernel", "Kernels by shape"},
    [KT_BY_SCOPE] = {"Scope", "GPU time by scope", KT_UNTAGGED, true, .divides = true},
    [KT_BY_DEVICE] = {"Device", "GPU time by device", .has_operations = true, .has_steps = true},
    [KT_BY_LINE] = {"Line", "GPU time by line", "<no line>", true, .divides = true,
                    .has_steps = true},
    [KT_BY_MODULE] = {"Module", "GPU time by module", "<no module>", true, .divides = true,
                      .has_steps = true},
    [KT_BY_OP] = {"Operator", "GPU time by operator", "<no operator>", true, .divides = true,
                  .has_steps = true},
    [KT_BY_CATEGORY] = {"Category", "GPU time by category", .has_operations = true,
                        .has_steps = true},
};

/* The calls of a site or an origin, under the name of their group. */
struct piece {
    char *name;
    uint64_t calls;
    double total_ns;
    uint32_t scope;
    struct kt_in_steps in_steps;
};

static char *family_of(const struct kt_kernel_row *kernel)
{
    char *name = strndup(kernel->name, kt_untagged_bytes(kernel, kernel->name));
    if (!name || !kt_kinds[kernel->kind].has_family)
        return name;
    char *family = kt_name_family(name);
    free(name);
    return family;
}

static char *name_of_whole(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                           enum kt_grouping grouping)
{
    if (grouping == KT_BY_FAMILY)
        return family_of(kernel);
    return strdup(grouping == KT_BY_DEVICE     ? profile->devices[kernel->device].name
                  : grouping == KT_BY_CATEGORY ? kt_category_names[kt_category_of(kernel)]
                                               : kernel->name);
}

static char *name_of_owner(const struct kt_origin *origin, enum kt_grouping grouping)
{
    const char *owner = grouping == KT_BY_LINE     ? origin->line
                        : grouping == KT_BY_MODULE ? origin->module
                                                   : origin->op;
    char *name;
    if (owner && grouping == KT_BY_LINE && origin->function)
        return asprintf(&name, "%s %s", owner, origin->function) < 0 ? NULL : name;
    return strdup(owner ? owner : kt_groupings[grouping].unowned);
}

static struct piece piece_at(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                             enum kt_grouping grouping, size_t index)
{
    if (grouping == KT_BY_SCOPE) {
        const struct kt_site_row *site = &kernel->sites[index];
        return (struct piece){kt_scope_path(&profile->scopes, site->site.scope), site->calls,
                              site->total_ns, site->site.scope};
    }
    if (!kernel->origin_count)
        return (struct piece){strdup(kt_groupings[grouping].unowned), kernel->stats.calls,
                              kernel->stats.total_ns};
    const struct kt_origin_row *row = &kernel->origins[index];
    const struct kt_origin *origin =
        row->origin ? &profile->origins.items[row->origin] : &(struct kt_origin){0};
    return (struct piece){name_of_owner(origin, grouping), row->calls, row->total_ns,
                          .in_steps = row->in_steps};
}

/* Rounds running sums, so that the parts add up to `amount` exactly. */
static uint64_t portion(uint64_t amount, uint64_t before, uint64_t part, uint64_t whole)
{
    long double each = whole ? (long double)amount / whole : 0;
    return (uint64_t)fminl(roundl(each * (before + part)), amount) -
           (uint64_t)fminl(roundl(each * before), amount);
}

static struct kt_part part_of(const struct kt_kernel_row *kernel, enum kt_grouping grouping,
                              struct piece piece, uint64_t calls_before)
{
    const struct kt_stats *whole = &kernel->stats;
    double share = whole->total_ns > 0 ? fmin(piece.total_ns / whole->total_ns, 1) : 0;
    double variance = share * whole->total_variance;

    /* Only timed calls tell their origin, so the share is itself an estimate. */
    if (grouping != KT_BY_SCOPE && kt_stats_estimated(whole))
        variance += whole->total_ns * whole->total_ns * share * (1 - share) *
                    (1 / (double)whole->timed - 1 / (double)(whole->calls - whole->grouped));
    return (struct kt_part){
        piece.name,
        {.calls = piece.calls,
         .grouped = portion(whole->grouped, calls_before, piece.calls, whole->calls),
         .total_ns = piece.total_ns,
         .total_variance = variance,
         .crowded_ns = share * whole->crowded_ns},
        {portion(kernel->in_steps.calls, calls_before, piece.calls, whole->calls),
         share * kernel->in_steps.total_ns},
        piece.scope,
    };
}

static int compare_pieces(const void *left, const void *right)
{
    return strcmp(((const struct piece *)left)->name, ((const struct piece *)right)->name);
}

static bool divide(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                   enum kt_grouping grouping, bool (*take)(const struct kt_part *, void *),
                   void *context)
{
    size_t count = grouping == KT_BY_SCOPE ? kernel->site_count
                   : kernel->origin_count  ? kernel->origin_count
                                           : 1;
    struct piece *pieces = calloc(count + 1, sizeof *pieces), sum = {0};
    uint64_t calls_before = 0;
    bool has_own_steps =
        grouping != KT_BY_SCOPE &&
        kt_origin_rows_have_steps(kernel->origins, kernel->origin_count, kernel->in_steps.calls);
    bool taken = pieces;

    for (size_t i = 0; taken && i < count; i++) {
        pieces[i] = piece_at(profile, kernel, grouping, i);
        taken = pieces[i].name;
    }
    if (taken)
        qsort(pieces, count, sizeof *pieces, compare_pieces);
    for (size_t i = 0; taken && i < count; i++) {
        sum = (struct piece){pieces[i].name, sum.calls + pieces[i].calls,
                             sum.total_ns + pieces[i].total_ns, pieces[i].scope, sum.in_steps};
        kt_in_steps_add(&sum.in_steps, pieces[i].in_steps);
        if (i + 1 < count && compare_pieces(&sum, &pieces[i + 1]) == 0)
            continue;
        struct kt_part part = part_of(kernel, grouping, sum, calls_before);
        if (has_own_steps)
            part.in_steps = sum.in_steps;
        taken = take(&part, context);
        calls_before += sum.calls;
        sum = (struct piece){0};
    }
    for (size_t i = 0; pieces && i < count; i++)
        free(pieces[i].name);
    free(pieces);
    return taken;
}

bool kt_for_each_part(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                      enum kt_grouping grouping,
                      bool (*take)(const struct kt_part *part, void *context), void *context)
{
    if (kt_groupings[grouping].divides)
        return divide(profile, kernel, grouping, take, context);

    char *name = name_of_whole(profile, kernel, grouping);
    bool taken = name && take(&(struct kt_part){name, kernel->stats, kernel->in_steps}, context);
    free(name);
    return taken;
}
