/* The labelled sentences of a report, which the text and Markdown forms share. Functions are false
 * when memory ran out. */
#pragma once

#include "report/analysis/overview.h"
#include "report/formats/sentence.h"

struct kt_headline_limits {
    size_t title_columns, findings; /* 0 is no limit. */
};

/* The first screen, down to its tables. The first sentence has the label "", and is the title. */
bool kt_say_headlines(const struct kt_view *view, const struct kt_overview *overview,
                      struct kt_headline_limits limits, struct kt_sentence_sink sink);
bool kt_say_title(const struct kt_profile *profile, size_t columns, struct kt_sentence_sink sink);

/* Vulkan's GPU time that is in no row. It goes on the first screen when it is large, and else among
 * the run's facts. */
bool kt_say_submits(const struct kt_submits *submits, bool on_first_screen,
                    struct kt_sentence_sink sink);

/* How the run was timed, and its totals. */
bool kt_say_run_facts(const struct kt_profile *profile, struct kt_sentence_sink sink);
