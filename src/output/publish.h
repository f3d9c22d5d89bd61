/* Makes this process's reports from the live profile. Nothing here collects. Any thread, but all
 * that take a snapshot need a large stack. */
#pragma once

#include "core/model/profile.h"

/* Reads the file names and the rank, once in each process. Call it before the rest, on one of the
 * program's threads, since another could meet the environment in the middle of a change. */
void kt_reports_prepare(void);
void kt_reports_forked(void);

void kt_reports_check_files(void);

/* False means no memory, and leaves the profile empty. */
bool kt_reports_snapshot(struct kt_profile *profile);

/* These return 0 or an errno. */
int kt_reports_save(bool finished);
int kt_reports_save_as(const char *patterns);

/* Saves as finished, unless the files already hold the same, and prints the summary. */
void kt_reports_conclude(void);

void kt_reports_print_table(void);
