#include "report/origins/read_members.h"

#include "base/grow.h"

void kt_read_origin(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_origin *origin = KT_APPEND(profile->origins.items, profile->origins.count);

    /* The first is no owner, whatever it says. */
    if (kt_allocated(object, origin) && object->index > 0)
        *origin = (struct kt_origin){.line = kt_as_text(kt_field(object, "line")),
                                     .function = kt_as_text(kt_field(object, "function")),
                                     .file = kt_as_text(kt_field(object, "file")),
                                     .module = kt_as_text(kt_field(object, "module")),
                                     .op = kt_as_text(kt_field(object, "op")),
                                     .backward = kt_as_text(kt_field(object, "backward")),
                                     .stack = kt_as_u32(kt_field(object, "stack"))};
}

void kt_read_row_origin(const struct kt_place *element, struct kt_kernel_row *row)
{
    struct kt_origin_row *part = KT_APPEND(row->origins, row->origin_count);

    if (kt_allocated(element, part) && kt_is_object(kt_required(*element)))
        *part = (struct kt_origin_row){kt_as_u32(kt_required(kt_field(element, "origin"))),
                                       kt_as_count(kt_required(kt_field(element, "calls"))),
                                       kt_as_total_ns(kt_field(element, "total_ns")),
                                       {kt_as_count(kt_field(element, "calls_in_steps")),
                                        kt_as_total_ns(kt_field(element, "ns_in_steps"))}};
}

bool kt_check_origins(const struct kt_profile *profile, struct kt_error *error)
{
    for (size_t i = 0; i < profile->origins.count; i++) {
        uint32_t stack = profile->origins.items[i].stack;
        if (stack && stack >= profile->python_stacks.count)
            return kt_fail(error, "origins[%zu].stack: there is no Python stack %u", i, stack);
    }
    return true;
}

bool kt_check_row_origins(const struct kt_profile *profile, const struct kt_kernel_row *row,
                          const char *key, size_t index, struct kt_error *error)
{
    for (size_t i = 0; i < row->origin_count; i++)
        if (row->origins[i].origin >= profile->origins.count)
            return kt_fail(error, "%s[%zu].origins: there is no origin %u", key, index,
                           row->origins[i].origin);
    return true;
}
