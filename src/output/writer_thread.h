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
    KT_WRITER_WORKING,
    KT_WRITER_STALLED, /* It may need a lock that the waiting thread holds. */
    KT_WRITER_OVER,    /* It has finished, or there is no point in waiting. */
};

/* Calls `first_call` when the process records its first call of each API, or now if it has. */
void kt_writer_when_needed(void (*first_call)(void));

/* Starts the thread, once in each process. It calls `die` when the report for a signal is done. */
void kt_writer_start(void (*die)(void));

/* For a forked child: forgets the parent's threads, files and locks in all of output. */
void kt_writer_forked(void);

/* The thread must not keep the process alive once the program's own threads have ended. */
void kt_writer_main_thread_ended(void);

/* Every function below is async-signal-safe, except when it serves exit with no thread. */

/* Whether a call has been recorded, so that a report is due. */
bool kt_writer_is_needed(void);

/* Whether this very process started the writer. False in a child of vfork. */
bool kt_writer_is_active(void);

/* Collecting calls the drivers, so it must stop before their destructors run. */
bool kt_writer_may_collect(void);
void kt_writer_stop_collecting(void);

/* Asks for the report, if nobody has, and waits for a few milliseconds. */
enum kt_progress kt_writer_await(enum kt_ending ending);

/* Asks for the report, and waits until it is written or given up. */
void kt_writer_finish(enum kt_ending ending);

/* If the GPU has failed or hangs, has that printed and saved. It waits a bounded time for that, and
 * never for the GPU. Keeps errno. */
void kt_writer_tell_failure(void);

/* Takes back one abrupt ending, for an exec that failed. */
void kt_writer_resume(void);
