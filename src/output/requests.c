#include "output/requests.h"

#include "base/message.h"
#include "core/live/session.h"
#include "interpose/process/start.h"
#include "output/publish.h"
#include "output/worker.h"
#include "output/writer_thread.h"

#include <errno.h>

static bool collect_and_run(void (*job)(void *), void *argument)
{
    kt_process_set_up();
    kt_reports_prepare();
    if (kt_reporter_may_collect())
        kt_session_collect(0);
    if (kt_run_aside(job, argument))
        return true;
    kt_warn("cannot start a thread to make the report that the program asked for");
    return false;
}

struct snapshot {
    struct kt_profile *profile;
    bool taken;
};

static void snapshot_job(void *argument)
{
    struct snapshot *snapshot = argument;
    snapshot->taken = kt_reports_snapshot(snapshot->profile);
}

bool kt_writer_snapshot(struct kt_profile *profile)
{
    struct snapshot snapshot = {profile};
    *profile = (struct kt_profile){0};
    return collect_and_run(snapshot_job, &snapshot) && snapshot.taken;
}

struct save {
    const char *path;
    int error;
};

static void save_job(void *argument)
{
    struct save *save = argument;
    save->error = save->path ? kt_reports_save_as(save->path) : kt_reports_save(false);
}

int kt_writer_save(const char *path)
{
    struct save save = {path};
    return collect_and_run(save_job, &save) ? save.error : EAGAIN;
}

static void log_job(void *unused)
{
    (void)unused;
    kt_reports_print_table();
}

void kt_writer_log(void)
{
    collect_and_run(log_job, NULL);
}
