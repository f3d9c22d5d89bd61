#include "core/model/filter.h"

#include "core/model/bounds.h"
#include "core/model/options.h"

#include <regex.h>
#include <stdlib.h>

static bool drop_rows(struct kt_profile *profile, const regex_t *pattern, bool keep_matches)
{
    uint32_t *moved_to = calloc(profile->kernel_count + 1, sizeof *moved_to);
    size_t rows = 0, events = 0;
    if (!moved_to)
        return false;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        bool matches = regexec(pattern, row->name, 0, NULL, 0) == 0 ||
                       regexec(pattern, row->symbol, 0, NULL, 0) == 0;
        moved_to[i] = matches == keep_matches ? (uint32_t)rows : UINT32_MAX;
        if (matches == keep_matches)
            profile->kernels[rows++] = *row;
        else
            kt_kernel_row_free(row);
    }
    for (size_t i = 0; i < profile->event_count; i++) {
        struct kt_event event = profile->events[i];
        event.kernel = moved_to[event.kernel];
        if (event.kernel != UINT32_MAX)
            profile->events[events++] = event;
    }
    profile->kernel_count = rows;
    profile->event_count = events;
    free(moved_to);
    return true;
}

bool kt_profile_filter(struct kt_profile *profile, const char *pattern, bool keep_matches)
{
    regex_t compiled;
    if (!pattern)
        return true;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool dropped = drop_rows(profile, &compiled, keep_matches);
    regfree(&compiled);
    return dropped;
}

static void drop_unused_devices(struct kt_profile *profile)
{
    bool used[KT_MAX_DEVICES] = {0};
    uint32_t moved_to[KT_MAX_DEVICES] = {0}, kept = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        used[profile->kernels[i].device] = true;
    for (size_t i = 0; i < profile->device_count; i++) {
        moved_to[i] = kept;
        if (used[i])
            profile->devices[kept++] = profile->devices[i];
        else
            kt_device_free(&profile->devices[i]);
    }
    profile->device_count = kept;
    for (size_t i = 0; i < profile->kernel_count; i++)
        profile->kernels[i].device = moved_to[profile->kernels[i].device];
}

static size_t count_rows(const struct kt_profile *profile, enum kt_rows rows)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        count += kt_row_is_in(&profile->kernels[i], rows);
    return count;
}

bool kt_profile_filter_noted(struct kt_profile *profile, const char *include, const char *exclude,
                             const char *settings)
{
    size_t kernels = count_rows(profile, KT_KERNEL_ROWS);
    size_t operations = count_rows(profile, KT_OPERATION_ROWS);
    if (!kt_profile_filter(profile, include, true) || !kt_profile_filter(profile, exclude, false))
        return false;

    kernels -= count_rows(profile, KT_KERNEL_ROWS);
    operations -= count_rows(profile, KT_OPERATION_ROWS);
    if (operations)
        return kt_profile_note(profile, "filtered",
                               "Kernels that %s leaves out: %zu. Operations: %zu.", settings,
                               kernels, operations);
    return !kernels || kt_profile_note(profile, "filtered", "Kernels that %s leaves out: %zu.",
                                       settings, kernels);
}

bool kt_filter_rows(struct kt_profile *profile)
{
    if (!kt_profile_filter_noted(profile, kt_settings()->include, kt_settings()->exclude,
                                 "KTRACE_INCLUDE or KTRACE_EXCLUDE"))
        return false;
    drop_unused_devices(profile);
    return true;
}
