/* What happens at start-up, at the first call and after a fork. Until the first call, a process
 * has no thread, no signal handler and no file of ktrace's, and its settings are unread. */
#include "interpose/process/start.h"

#include "backend/attribution/stacks.h"
#include "backend/symbols/functions.h"
#include "backend/vulkan/naming/shader.h"
#include "base/message.h"
#include "interpose/process/endings.h"
#include "interpose/process/libc.h"
#include "interpose/process/signals.h"
#include "output/identity.h"
#include "output/save_shaders.h"
#include "output/writer_thread.h"

#include <pthread.h>
#include <unistd.h>

static pthread_key_t thread_end;
static bool has_thread_end;

static void first_call(void)
{
    KT_KEEP_ERRNO;
    kt_writer_start(kt_signals_die);
    kt_signals_install();
    kt_endings_precede_driver();
}

static void thread_ended(void *unused)
{
    (void)unused;
    if (gettid() == getpid())
        kt_writer_main_thread_ended();
}

static void watch_this_thread(void)
{
    if (has_thread_end)
        pthread_setspecific(thread_end, &thread_end);
}

static void forked(void)
{
    kt_writer_forked();
    kt_signals_forked();
    watch_this_thread();
}

static void set_up(void)
{
    KT_KEEP_ERRNO;
    if (kt_identity_start(kt_libc()->getenv(KT_RUN_VARIABLE)))
        kt_set_variable(KT_RUN_VARIABLE, kt_run.entry + sizeof KT_RUN_VARIABLE);
    kt_stderr_remember();
    kt_endings_watch();
    has_thread_end = pthread_key_create(&thread_end, thread_ended) == 0;
    watch_this_thread();
    pthread_atfork(NULL, NULL, forked);
    kt_module_on_create(kt_save_shader);
    kt_writer_when_needed(first_call);
}

__attribute__((constructor)) void kt_process_set_up(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

void kt_process_enable_stacks(void)
{
    static const struct kt_symbolizer elf = {KT_SPARE_FRAMES, kt_places_of_calls, kt_functions_load,
                                             kt_place_name, kt_place_object_name};
    kt_stacks_use(&elf);
}
