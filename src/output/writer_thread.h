/* The thread that writes reports, periodically and at the end. A thread that ends the process may
 * hold any lock, so it only wakes this one and waits a bounded time. */
#pragma once

#include "base/base.h"

enum kt_ending {
    KT_ENDING_EXIT_BEGINS = 1 << 0, /* The last moment at which the drivers work. */
    KT_ENDING_EXIT_ENDS = 1 << 1,   /* Every handler and destructor has run. */
    KT_ENDING_ABRUPT = 1 << 2,      /* No handler will run: _exit, exec and their like. */
    KT_ENDING_SIGNAL = 1 << 3,
};

enum kt_progress {
    KT_REPORTER_WORKING,
    KT_REPORTER_STALLED, /* It may need a lock that the waiting thread holds. */
    KT_REPORTER_OVER,    /* It has finished, or there is no point in waiting. */
};

/* Does nothing when this process has called it before. */
void kt_reporter_start(void);
void kt_reporter_forked(void);

/* The thread must not keep the process alive once the program's own threads have ended. */
void kt_reporter_main_thread_ended(void);

/* The rest is async-signal-safe, but for the two endings of exit when there is no thread. */

/* Whether this process has a report to write. A child of vfork has none. */
bool kt_reporter_is_active(void);

bool kt_reporter_may_collect(void);
void kt_reporter_stop_collecting(void);

/* Asks for the report, if nobody has, and waits for a few milliseconds. */
enum kt_progress kt_reporter_await(enum kt_ending ending);

/* Waits for it until it is over. */
void kt_reporter_finish(enum kt_ending ending);

/* Takes back one abrupt ending, for an exec that failed. */
void kt_reporter_resume(void);

/* The thread calls this once it has written the report for a signal. */
void kt_reporter_after_signal(void (*die)(void));
