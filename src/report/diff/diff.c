#include "report/diff/diff.h"

#include <stdlib.h>

const char *const kt_verdict_names[KT_VERDICT_COUNT] = {"slower", "faster",   "same",
                                                        "new",    "vanished", "untimed"};

void kt_diff_free(struct kt_diff *diff)
{
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        free(diff->sides[side].label);
    for (size_t i = 0; i < diff->row_count; i++) {
        free(diff->rows[i].name);
        free(diff->rows[i].former_name);
        free(diff->rows[i].api);
        free(diff->rows[i].unknown_kind);
    }
    free(diff->rows);
    kt_profile_free(&(struct kt_profile){.notes = diff->notes, .note_count = diff->note_count});
    *diff = (struct kt_diff){0};
}
