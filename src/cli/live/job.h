/* A running job, as its periodic reports show it. */
#pragma once

#include "base/map.h"
#include "core/model/profile.h"
#include "report/analysis/findings.h"
#include "report/analysis/time_split.h"
#include "report/json/read.h"

/* A kernel over all processes and devices. */
struct kt_job_row {
    const char *name;
    uint64_t calls;
    double total_ns;
    bool timed, is_cpu;
    /* Between each process's last two reports, or over its whole run until there are two. */
    double calls_per_s, ns_per_s;
};

/* Sums over processes, since each began: over their measured steps, where they have any. */
struct kt_job_steps {
    double count; /* Of the process that has the most. */
    double measured, wall_ns, gpu_ns;
    double active_ns, idle_ns[KT_IDLE_REASON_COUNT]; /* The first is busy and idle time together. */
};

struct kt_job_source;

/* It starts all zero. What it points to is valid until the next refresh. */
struct kt_job {
    struct kt_job_row *rows;
    size_t row_count;
    const char *program, *device; /* Of the first process; NULL when unknown. */
    size_t processes, running, unfinished;
    double elapsed_ns, gpu_ns, gpu_ns_per_s;
    struct kt_job_steps steps;
    const struct kt_finding *finding; /* The largest of any process, with no `where`; or NULL. */
    time_t written;                   /* When the newest report was written. */
    /* The gravest failure of any process, and the report that tells of it. */
    enum kt_failure_kind failure;
    const char *failed;
    /* The last file that could not be read, and why; NULL for none. */
    const char *refused;
    const struct kt_error *error;

    struct kt_job_source *sources;
    struct kt_map sources_by_path;
};

/* Reads the reports that changed. The words are as kt_paths_add() takes them, and end with
 * NULL. A file counts when it is named, or was seen running; failing that, the newest does. */
void kt_job_refresh(struct kt_job *job, char *const *words);

void kt_job_free(struct kt_job *job);
