/* Keeps an earlier run's report from passing for that of a `ktrace run` which recorded nothing. */
#pragma once

#include <stdbool.h>

/* For the constructor, with the C library's getenv. True when `ktrace run` became this process,
 * and a report from an earlier run is in the way. */
bool kt_old_reports_find(char *(*variable)(const char *name));

/* For the end of any process. Names, once, the files that are still old. Takes no lock, and
 * allocates nothing. */
void kt_old_reports_warn(void);
