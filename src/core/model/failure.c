#include "core/model/failure.h"

#include "base/grow.h"

#include <math.h>

const char *const kt_failure_kind_names[KT_FAILURE_KIND_COUNT] = {
    [KT_FAILURE_UNKNOWN] = "unknown",
    [KT_FAILURE_HANG] = "hang",
    [KT_FAILURE_FAULT] = "fault",
};

/* Stored counts may be anything up to 9e18, and a sum must read back. */
static void add_count(uint64_t *sum, uint64_t count)
{
    const uint64_t most = UINT64_C(9000000000000000000);
    *sum = *sum + count < most ? *sum + count : most;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool copy_text(char **copy, const char *text)
{
    return !text || (*copy = strdup(text));
}

bool kt_failure_add_suspect(struct kt_failure *failure, const struct kt_suspect *suspect)
{
    for (size_t i = 0; i < failure->suspect_count; i++) {
        struct kt_suspect *kept = &failure->suspects[i];
        if (is_same_text(kept->name, suspect->name) && is_same_text(kept->where, suspect->where)) {
            add_count(&kept->launches, suspect->launches);
            add_count(&kept->processes, suspect->processes);
            return true;
        }
    }
    if (failure->suspect_count == KT_MAX_SUSPECTS) {
        add_count(&failure->launches_left_out, suspect->launches);
        return true;
    }

    struct kt_suspect *added = KT_APPEND(failure->suspects, failure->suspect_count);
    if (!added)
        return false;
    *added = (struct kt_suspect){.launches = suspect->launches, .processes = suspect->processes};
    if (copy_text(&added->name, suspect->name) && copy_text(&added->where, suspect->where) &&
        copy_text(&added->process, suspect->process))
        return true;
    free(added->name);
    free(added->where);
    failure->suspect_count--;
    return false;
}

bool kt_failure_merge(struct kt_failure *sum, const struct kt_failure *input, const char *process)
{
    if (!input->kind || input->kind < sum->kind)
        return true;
    if (input->kind > sum->kind) {
        kt_failure_free(sum);
        sum->kind = input->kind;
        sum->marked = true;
    }
    sum->stalled_ns = fmax(sum->stalled_ns, input->stalled_ns);
    sum->marked &= input->marked;
    add_count(&sum->launches_left_out, input->launches_left_out);

    bool merged = sum->error || copy_text(&sum->error, input->error);
    for (size_t i = 0; merged && i < input->suspect_count; i++) {
        struct kt_suspect suspect = input->suspects[i];
        if (process) {
            suspect.process = (char *)process;
            suspect.processes = 1;
        }
        merged = kt_failure_add_suspect(sum, &suspect);
    }
    return merged;
}

void kt_failure_free(struct kt_failure *failure)
{
    for (size_t i = 0; i < failure->suspect_count; i++) {
        free(failure->suspects[i].name);
        free(failure->suspects[i].where);
        free(failure->suspects[i].process);
    }
    free(failure->suspects);
    free(failure->error);
    memset(failure, 0, sizeof *failure);
}
