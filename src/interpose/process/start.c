/* What happens at start-up, at the first call and after a fork. Until the first call, a process
 * has no thread, no signal handler and no file of ktrace's, and its settings are unread. */
#include "interpose/process/start.h"

#include "base/message.h"
#include "core/live/session.h"
#include "interpose/process/endings.h"
#include "interpose/process/signals.h"
#include "output/identity.h"
#include "output/publish.h"
#include "output/worker.h"
#include "output/writer_thread.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static pthread_key_t thread_end;
static bool has_thread_end;

static void first_call(void)
{
    int saved_errno = errno;
    kt_reporter_start();
    kt_signals_install();
    kt_endings_precede_driver();
    errno = saved_errno;
}

static void thread_ended(void *unused)
{
    (void)unused;
    if (gettid() == getpid())
        kt_reporter_main_thread_ended();
}

static void watch_this_thread(void)
{
    if (has_thread_end)
        pthread_setspecific(thread_end, &thread_end);
}

static void forked(void)
{
    kt_identity_forked();
    kt_reports_forked();
    kt_aside_forked();
    kt_reporter_forked();
    kt_signals_forked();
    watch_this_thread();
}

static void set_up(void)
{
    int saved_errno = errno;
    kt_identity_start();
    kt_stderr_remember();
    kt_endings_watch();
    has_thread_end = pthread_key_create(&thread_end, thread_ended) == 0;
    watch_this_thread();
    pthread_atfork(NULL, NULL, forked);

    kt_session_on_first_call(first_call);
    /* The constructors of the program's libraries run before those of a preloaded one. */
    if (kt_session_has_calls())
        first_call();
    errno = saved_errno;
}

__attribute__((constructor)) void kt_process_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}
