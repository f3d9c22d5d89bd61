#include "core/model/filter.h"

#include "core/model/bounds.h"
#include "core/model/options.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Marks the rows that do not match a `wanted` pattern, or that match an unwanted one. */
static bool mark(const struct kt_profile *profile, const char *pattern, bool wanted, bool *dropped)
{
    regex_t compiled;
    if (!pattern)
        return true;
    int error = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (error) {
        errno = error == REG_ESPACE ? ENOMEM : EINVAL;
        return false;
    }
    for (size_t i = 0; i < profile->kernel_count; i++)
        dropped[i] |= wanted != (!regexec(&compiled, profile->kernels[i].name, 0, NULL, 0) ||
                                 !regexec(&compiled, profile->kernels[i].symbol, 0, NULL, 0));
    regfree(&compiled);
    return true;
}

bool *kt_filter_marks(const struct kt_profile *profile, struct kt_filter filter)
{
    bool *dropped = calloc(profile->kernel_count + 1, sizeof *dropped);
    if (dropped && mark(profile, filter.include, true, dropped) &&
        mark(profile, filter.exclude, false, dropped))
        return dropped;
    free(dropped);
    return NULL;
}

static bool note_dropped(struct kt_profile *profile, const bool *dropped, const char *settings)
{
    size_t kernels = 0, operations = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        *(kt_row_is_in(&profile->kernels[i], KT_KERNEL_ROWS) ? &kernels : &operations) +=
            dropped[i];
    if (operations)
        return kt_profile_note(profile, "filtered",
                               "Kernels that %s leaves out: %zu. Operations: %zu.", settings,
                               kernels, operations);
    return !kernels || kt_profile_note(profile, "filtered", "Kernels that %s leaves out: %zu.",
                                       settings, kernels);
}

/* `settings` names the filter for people. */
static bool drop_rows(struct kt_profile *profile, struct kt_filter filter, const char *settings,
                      bool owns_rows)
{
    uint32_t *moved_to = calloc(profile->kernel_count + 1, sizeof *moved_to);
    bool *dropped = kt_filter_marks(profile, filter);
    bool done = moved_to && dropped && note_dropped(profile, dropped, settings);
    size_t rows = 0, events = 0;

    for (size_t i = 0; done && i < profile->kernel_count; i++) {
        moved_to[i] = (uint32_t)rows;
        if (!dropped[i])
            profile->kernels[rows++] = profile->kernels[i];
        else if (owns_rows)
            kt_kernel_row_free(&profile->kernels[i]);
    }
    for (size_t i = 0; done && i < profile->event_count; i++) {
        struct kt_event event = profile->events[i];
        if (dropped[event.kernel])
            continue;
        event.kernel = moved_to[event.kernel];
        profile->events[events++] = event;
    }
    if (done) {
        profile->kernel_count = rows;
        profile->event_count = events;
    }
    free(moved_to);
    free(dropped);
    return done;
}

static void *copy_array(const void *array, size_t count, size_t element_bytes)
{
    void *copy = calloc(count + 1, element_bytes);
    return copy && count ? memcpy(copy, array, count * element_bytes) : copy;
}

bool kt_filtered_copy_make(struct kt_profile *copy, const struct kt_profile *profile,
                           struct kt_filter filter)
{
    char flags[512];

    snprintf(flags, sizeof flags, "%s%.200s%s%s%.200s", filter.include ? "--filter " : "",
             filter.include ? filter.include : "", filter.include && filter.exclude ? " " : "",
             filter.exclude ? "--exclude " : "", filter.exclude ? filter.exclude : "");
    *copy = *profile;
    copy->kernels = copy_array(profile->kernels, profile->kernel_count, sizeof *copy->kernels);
    copy->events = copy_array(profile->events, profile->event_count, sizeof *copy->events);
    copy->notes = NULL;
    copy->note_count = 0;

    bool copied = copy->kernels && copy->events;
    for (size_t i = 0; copied && i < profile->note_count; i++)
        copied = kt_profile_note(copy, profile->notes[i].code, "%s", profile->notes[i].message);
    return copied && drop_rows(copy, filter, flags, false);
}

void kt_filtered_copy_free(struct kt_profile *copy)
{
    kt_profile_free(&(struct kt_profile){.kernels = copy->kernels,
                                         .events = copy->events,
                                         .notes = copy->notes,
                                         .note_count = copy->note_count});
    *copy = (struct kt_profile){0};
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

bool kt_filter_rows(struct kt_profile *profile)
{
    struct kt_filter filter = {kt_settings()->include, kt_settings()->exclude};

    if ((filter.include || filter.exclude) &&
        !drop_rows(profile, filter, "KTRACE_INCLUDE or KTRACE_EXCLUDE", true))
        return false;
    drop_unused_devices(profile);
    return true;
}
