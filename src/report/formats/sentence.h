/* Builds a labelled sentence piece by piece, for a format to write. */
#pragma once

#include "base/base.h"

struct kt_sentence_sink {
    /* The text is not yet safe. Returns false when memory ran out. */
    bool (*put)(const char *label, const char *text, void *context);
    void *context;
};

/* False when memory ran out. */
bool kt_tell(struct kt_sentence_sink sink, const char *label, const char *format, ...)
    KT_PRINTF(3, 4);

/* Starts all zero. What does not fit is cut. */
struct kt_sentence {
    char text[768];
};

void kt_sentence_add(struct kt_sentence *sentence, const char *format, ...) KT_PRINTF(2, 3);

static inline const char *kt_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
