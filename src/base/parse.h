/* Values as people type them: in any letter case, with spaces around, in any locale. */
#pragma once

#include "base/base.h"

#define KT_LONGEST_DURATION_NS 1e18

/* Each takes the whole text, and leaves the result alone when it returns false. */
bool kt_parse_switch(const char *text, bool *on);
/* Finite and not negative. */
bool kt_parse_number(const char *text, double *number);
/* "250ms", "1.5 s", "2min". A bare number is seconds. */
bool kt_parse_duration(const char *text, uint64_t *ns);

bool kt_is_word(const char *text, const char *word);

/* For values of several parts. Each moves *text past what it read and the spaces around that. */
bool kt_take_word(const char **text, const char *word);
bool kt_take_number(const char **text, double *number);
bool kt_take_time_unit(const char **text, double *unit_ns);
