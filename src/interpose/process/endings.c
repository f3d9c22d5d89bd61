#include "interpose/process/endings.h"

#include "interpose/process/libc.h"
#include "interpose/process/signals.h"
#include "output/old_reports.h"
#include "output/writer_thread.h"

#include <stdio.h>

static bool report_for(enum kt_ending ending)
{
    if (!kt_writer_is_active())
        return false;
    KT_KEEP_ERRNO;
    kt_writer_finish(ending);
    kt_signals_die_if_due();
    return true;
}

bool kt_end_abruptly(void)
{
    return report_for(KT_ENDING_ABRUPT);
}

static void exit_begins(void)
{
    report_for(KT_ENDING_EXIT_BEGINS);
}

/* A driver's destructors may run next, and a first call may still come from one of the others. */
__attribute__((destructor)) static void destructors_run(void)
{
    exit_begins();
    kt_writer_stop_collecting();
}

static void exit_ends(int status, void *unused)
{
    (void)status;
    (void)unused;
    /* The C library is about to flush stdout. Flushing now puts the summary after the output. */
    if (kt_writer_is_active() && ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout);
        funlockfile(stdout);
    }
    report_for(KT_ENDING_EXIT_ENDS);
    kt_old_reports_warn();
}

static void quick_exit_ends(void)
{
    kt_end_abruptly();
    kt_old_reports_warn();
}

static void warn_of_old_reports(void *unused)
{
    (void)unused;
    kt_old_reports_warn();
}

/* How C++ registers the destructor of a thread_local. exit runs those before any handler. */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *in_library);

void kt_endings_watch(void)
{
    /* Many programs close stderr in an exit handler, as all of coreutils do. */
    if (kt_old_reports_find(kt_libc()->getenv) && gettid() == getpid())
        __cxa_thread_atexit_impl(warn_of_old_reports, NULL, (void *)warn_of_old_reports);
    /* atexit would tie the handler to this library's destructors, which precede the others'. */
    on_exit(exit_ends, NULL);
    at_quick_exit(quick_exit_ends);
}

void kt_endings_precede_driver(void)
{
    atexit(exit_begins);
}

KT_EXPORT void _exit(int status)
{
    kt_end_abruptly();
    kt_old_reports_warn();
    kt_libc()->_exit(status);
    __builtin_unreachable();
}

KT_EXPORT void _Exit(int status)
{
    _exit(status);
}

/* The parent of a daemon ends inside the C library, where no hook sees it. */
KT_EXPORT int daemon(int nochdir, int noclose)
{
    bool reported = kt_end_abruptly();
    int result = kt_libc()->daemon(nochdir, noclose);
    if (reported && kt_writer_is_active())
        kt_writer_resume();
    return result;
}
