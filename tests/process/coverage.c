/* Linked into the library only when coverage is measured. Left alone, gcov saves its counts in a
 * destructor: before ktrace's last report, and never when the process ends in another way. */
#include "../failing.h"
#include "output/writer_thread.h"

#include <stdlib.h>

void __gcov_dump(void);
void __gcov_reset(void);
void __real_kt_writer_finish(enum kt_ending ending);

#pragma weak stop_failing

static void save_counts(void)
{
    /* gcov allocates as it saves its counts, and crashes if that fails. */
    if (stop_failing)
        stop_failing();
    __gcov_dump();
    __gcov_reset();
}

void __wrap___gcov_exit(void)
{
}

void __wrap_kt_writer_finish(enum kt_ending ending)
{
    __real_kt_writer_finish(ending);
    if (ending == KT_ENDING_ABRUPT)
        save_counts();
}

static void save_at_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    save_counts();
}

/* Registered before ktrace's own handler, so that it runs after it. */
__attribute__((constructor(101))) static void save_last(void)
{
    on_exit(save_at_exit, NULL);
}
