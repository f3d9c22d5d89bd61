#include "report/failure/read_member.h"

#include <stdlib.h>

static void read_suspect(const struct kt_place *object, struct kt_failure *failure)
{
    struct kt_place launches = kt_field(object, "launches");
    struct kt_suspect suspect = {
        .name = kt_as_text(kt_required(kt_field(object, "name"))),
        .where = kt_as_text(kt_field(object, "where")),
        .launches = launches.value ? kt_as_count(launches) : 1,
        .process = kt_as_text(kt_field(object, "process")),
        .processes = kt_as_count(kt_field(object, "processes")),
    };

    if (suspect.name && !kt_failure_add_suspect(failure, &suspect))
        kt_allocated(object, NULL);
    free(suspect.name);
    free(suspect.where);
    free(suspect.process);
}

void kt_read_failure(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_failure *failure = &profile->failure;
    struct kt_place kind = kt_required(kt_field(object, "kind"));
    struct kt_place array = kt_field(object, "suspects");
    size_t count = kt_as_length(array);

    *failure = (struct kt_failure){
        .kind = KT_FAILURE_KIND_COUNT - 1,
        .error = kt_as_text(kt_field(object, "error")),
        .stalled_ns = kt_as_amount(kt_field(object, "stalled_ns")),
        .marked = kt_as_bool(kt_field(object, "marked")),
        .launches_left_out = kt_as_count(kt_field(object, "launches_left_out")),
    };
    while (failure->kind > KT_FAILURE_UNKNOWN &&
           !kt_is_choice(kind, kt_failure_kind_names[failure->kind]))
        failure->kind--;
    if (count > KT_MAX_SUSPECTS) {
        kt_fault(array, "more entries than the limit of %d", KT_MAX_SUSPECTS);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct kt_place suspect = kt_required(kt_element(&array, i));
        if (kt_is_object(suspect))
            read_suspect(&suspect, failure);
    }
}
