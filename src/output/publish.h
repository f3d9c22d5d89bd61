/* Takes a snapshot of the live profile and puts it in files or on stderr, without collecting first.
 * Any thread, but a snapshot needs a large stack. */
#pragma once

#include "core/model/profile.h"

/* Reads the file names and the rank, once in each process. Call it first, on one of the program's
 * threads, since ktrace's own could meet the environment in the middle of a change. */
void kt_publish_prepare(void);
void kt_publish_forked(void);

/* Warns now of the files that cannot be written later. */
void kt_publish_check_files(void);

/* With no memory, it leaves the profile empty. */
void kt_publish_snapshot(struct kt_profile *profile);

/* Write the files that KTRACE_OUTPUT or `patterns` names. Both return 0 or an errno.
 * The streams in KTRACE_OUTPUT are left for the last report. */
int kt_publish_files(bool finished);
int kt_publish_files_as(const char *patterns);

/* Does nothing unless the GPU has failed or hangs. Then it prints that, and saves as unfinished. */
void kt_publish_failure(void);

/* Saves as finished, unless the files already hold the same, and prints the summary. */
void kt_publish_last(void);

void kt_publish_table(void);
