#include "core/model/builds.h"

#include "base/hash.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TAG_FORMAT " #%08" PRIx32

size_t kt_untagged_bytes(const struct kt_kernel_row *row, const char *text)
{
    char tag[KT_BUILD_TAG_BYTES + 1];
    size_t bytes = strlen(text);

    if (!row->build || bytes < KT_BUILD_TAG_BYTES)
        return bytes;
    snprintf(tag, sizeof tag, TAG_FORMAT, row->build);
    return strcmp(text + bytes - KT_BUILD_TAG_BYTES, tag) == 0 ? bytes - KT_BUILD_TAG_BYTES : bytes;
}

uint64_t kt_namesake_hash(const struct kt_kernel_row *row)
{
    const char *id = row->id ? row->id : row->symbol;
    return kt_hash(id, kt_untagged_bytes(row, id), kt_row_type_hash(row));
}

static bool tag(const struct kt_kernel_row *row, char **text)
{
    const char *plain = *text ? *text : row->symbol;
    char *tagged;

    if (asprintf(&tagged, "%.*s" TAG_FORMAT, (int)kt_untagged_bytes(row, plain), plain,
                 row->build) < 0)
        return false;
    free(*text);
    *text = tagged;
    return true;
}

bool kt_profile_tag_builds(struct kt_profile *profile)
{
    struct kt_map on_device = {.is_private = true}, shared = {.is_private = true};
    bool done = true;

    for (size_t i = 0; done && i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        uint64_t hash = kt_namesake_hash(row);
        done = kt_map_get(&on_device, hash + row->device)
                   ? kt_map_put(&shared, hash, row)
                   : kt_map_put(&on_device, hash + row->device, row);
    }
    /* On every device, so that a build has one id in the whole report. */
    for (size_t i = 0; done && shared.count && i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        if (row->build && kt_map_get(&shared, kt_namesake_hash(row)))
            done = tag(row, &row->name) && tag(row, &row->id);
    }
    kt_map_free(&on_device);
    kt_map_free(&shared);
    return done;
}
