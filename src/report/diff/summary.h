/* The answer to "did my change help?", in one sentence. */
#pragma once

#include "report/diff/diff.h"

/* Needs the total. Sets the summary. False when there is no memory. */
bool kt_summarize(struct kt_diff *diff);
