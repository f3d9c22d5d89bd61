#include "backend/cuda/source.h"

#include "backend/cuda/failure/events.h"
#include "backend/cuda/failure/fault.h"
#include "backend/cuda/failure/hang.h"
#include "backend/cuda/failure/suspects.h"
#include "backend/cuda/function.h"
#include "backend/cuda/graph/graph.h"
#include "backend/cuda/graph/twin_cache.h"
#include "backend/cuda/streams/ordering.h"
#include "backend/cuda/timer/stopwatch.h"
#include "backend/cuda/timing_notes.h"
#include "backend/symbols/demangle.h"
#include "core/live/session.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_COPY_BYTES = 1 << 20 };
#define SHARE_WORTH_A_NOTE 0.01

static atomic_bool any_running;

/* Returns whether any stamp is still to come. */
static bool read_stamps(struct kt_cuda_context *context)
{
    kt_timers_read(&context->timers);
    return kt_twins_read(context) || context->timers.oldest || context->timers.events.pending;
}

/* Only for a report that may wait, since a call into the driver can block. */
static void read_events(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->lifetime_lock) != 0)
        return;
    kt_event_pairs_read(&context->timers.events);
    pthread_mutex_unlock(&context->lifetime_lock);
}

/* After a kernel has failed, the GPU writes no more stamps. */
static void abandon_if_faulted(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->lifetime_lock) != 0)
        return;
    if (kt_fault_probe(context))
        kt_note_driver_error(kt_timers_abandon(&context->timers) + kt_twins_abandon(context));
    pthread_mutex_unlock(&context->lifetime_lock);
}

static bool may_be_busy(const struct kt_cuda_context *context)
{
    for (struct kt_trail *trail = context->trails; trail; trail = trail->next)
        if (kt_trail_may_be_busy(trail))
            return true;
    return false;
}

static bool may_have_failed(void)
{
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next)
        if (may_be_busy(context))
            return true;
    return kt_fault_is_known();
}

static void collect(uint64_t deadline_ns)
{
    bool running = false;

    /* First as well as last, since a hang may block the driver calls between. */
    if (deadline_ns)
        kt_hang_watch();
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next) {
        if (deadline_ns)
            kt_ordering_drop_deferred(context);
        if (deadline_ns && may_be_busy(context))
            abandon_if_faulted(context);
        while (read_stamps(context) && kt_now_ns() < deadline_ns) {
            read_events(context);
            abandon_if_faulted(context);
            nanosleep(&(struct timespec){.tv_nsec = 100 * KT_MICROSECOND}, NULL);
        }
        running |= read_stamps(context);
    }
    any_running = running;
    kt_hang_watch();
}

/* A copy within one GPU is timed as a kernel is, and so reads true at any size. */
static bool small_copies_matter(const struct kt_profile *profile)
{
    double all_ns = 0, small_ns = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        all_ns += row->stats.total_ns;
        if (row->api != KT_API_CUDA || row->kind != KT_KIND_COPY ||
            row->route.direction == KT_DEVICE_TO_DEVICE)
            continue;
        for (size_t j = 0; j < row->shape_count; j++)
            if (kt_dims_bytes(&row->shapes[j].dims) < SMALL_COPY_BYTES)
                small_ns += row->shapes[j].stats.total_ns;
    }
    return small_ns > SHARE_WORTH_A_NOTE * all_ns;
}

static void describe(struct kt_profile *profile)
{
    bool any_unnamed = false;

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

    if (!kt_fault_describe(&profile->failure))
        kt_hang_describe(&profile->failure);
    if (any_unnamed)
        kt_profile_note(profile, "cuda-unnamed",
                        "The driver gave no name for the kernels in the row " KT_UNNAMED_KERNEL
                        ".");
    if (small_copies_matter(profile))
        kt_profile_note(profile, "cuda-copy-small",
                        "Copies under 1 MiB can read up to 30 us long, since their time includes "
                        "queuing them and the hand-over to a copy engine.");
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
    kt_twin_cache_forget();
    kt_twins_forget();
    kt_streams_forget();
    kt_stopwatch_forget();
    kt_exclusion_forget();
    kt_events_forget();
    kt_suspects_forget();
    kt_fault_forget();
    kt_hang_forget();
    any_running = false;
}

static void start(void)
{
    static struct kt_source source = {collect, describe, may_have_failed};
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
