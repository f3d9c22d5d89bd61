/* Values as people type them: in any letter case, with spaces around, in any locale. */
#pragma once

#include "core/model/options.h"

/* Each takes the whole text, and leaves the result alone when it returns false. */
bool kt_parse_switch(const char *text, bool *on);
/* Finite and not negative. */
bool kt_parse_number(const char *text, double *number);
/* "250ms", "1.5 s", "2min". A bare number is seconds. */
bool kt_parse_duration(const char *text, uint64_t *ns);
/* "all", "1%", "2s", or a time and a share joined by "+". */
bool kt_parse_budget(const char *text, struct kt_budget *budget);

bool kt_is_word(const char *text, const char *word);
