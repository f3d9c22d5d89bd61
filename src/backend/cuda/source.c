#include "backend/cuda/source.h"

#include "backend/cuda/event_pair.h"
#include "backend/cuda/function.h"
#include "backend/cuda/graph/graph.h"
#include "backend/symbols/demangle.h"
#include "core/live/session.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

/* The lock's holder may be stuck in the driver, so no reader waits for it. */
static void read_if_free(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->lock) != 0)
        return;
    kt_event_pairs_read(context);
    pthread_mutex_unlock(&context->lock);
}

void kt_cuda_drain(struct kt_cuda_context *context, uint64_t deadline_ns)
{
    read_if_free(context);
    while (context->waiting_lanes && kt_now_ns() < deadline_ns) {
        nanosleep(&(struct timespec){.tv_nsec = 100 * KT_MICROSECOND}, NULL);
        read_if_free(context);
    }
}

void kt_cuda_waited(uint64_t since_ns)
{
    KT_KEEP_ERRNO;
    uint64_t now_ns = kt_now_ns();

    kt_record_wait(now_ns - since_ns);
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next) {
        if (!context->waiting_lanes)
            continue;
        read_if_free(context);
        uint64_t read_ns = kt_now_ns();
        kt_budget_charge((double)(read_ns - now_ns), 0);
        now_ns = read_ns;
    }
}

static void collect(uint64_t deadline_ns)
{
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next)
        kt_cuda_drain(context, deadline_ns);
}

static void describe(struct kt_profile *profile)
{
    bool any_unnamed = false, any_running = false;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        if (row->api != KT_API_CUDA)
            continue;
        any_unnamed |= strcmp(row->symbol, KT_UNNAMED_KERNEL) == 0;
        char *name = kt_demangle(row->symbol);
        if (name) {
            free(row->name);
            row->name = name;
        }
    }
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next)
        any_running |= context->waiting_lanes != 0;

    if (any_unnamed)
        kt_profile_note(profile, "cuda-unnamed",
                        "The driver gave no name for the kernels in the row " KT_UNNAMED_KERNEL
                        ".");
    if (any_running)
        kt_profile_note(profile, "cuda-unfinished",
                        "Some launches had not finished when this report was written. They are "
                        "counted, but have no reading.");
}

/* What the parent made in the driver is of no use to the child, which starts afresh. */
static void forget_parent(void)
{
    kt_cuda_contexts_forget();
    kt_functions_forget();
    kt_graphs_forget();
    kt_gates_forget();
    kt_exclusion_forget();
}

static void start(void)
{
    static struct kt_source source = {collect, describe};
    kt_session_add_source(&source);
    pthread_atfork(NULL, NULL, forget_parent);
}

bool kt_cuda_start(void *(*lookup)(void *library, const char *symbol))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KT_KEEP_ERRNO;
    return kt_driver_load(lookup) && pthread_once(&once, start) == 0;
}

void kt_cuda_saw_unhooked(const char *name)
{
    if (strncmp(name, "cuGraphExec", strlen("cuGraphExec")) == 0 &&
        (strstr(name, "Set") || strstr(name, "Update")))
        kt_graphs_distrusted = true;
    if (strncmp(name, "cuLaunchKernel", strlen("cuLaunchKernel")) == 0 ||
        strncmp(name, "cuGraphLaunch", strlen("cuGraphLaunch")) == 0)
        kt_note_lasting("cuda-new-driver",
                        "The program looked up a launch function that this ktrace "
                        "does not know. Launches through it are not counted.");
}

void kt_cuda_follow_profiler(bool started)
{
    if (kt_settings()->follow_cuda_profiler)
        kt_focus_enable(started);
}
