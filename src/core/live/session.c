#include "core/live/session.h"

#include "base/map.h"
#include "core/live/activity/submits.h"
#include "core/live/activity/summary.h"
#include "core/live/changes.h"
#include "core/live/focus.h"
#include "core/live/frames.h"
#include "core/live/host.h"
#include "core/live/kernels.h"
#include "core/live/lock.h"
#include "core/live/scopes.h"
#include "core/live/snapshot.h"
#include "core/live/timeline/timeline.h"
#include "core/model/builds.h"
#include "core/model/filter.h"
#include "core/model/fold.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <pthread.h>

_Atomic uint32_t kt_epoch;
atomic_uint kt_apis_with_calls;

static _Atomic(struct kt_source *) sources;
static void (*_Atomic on_first_call)(void);
static uint64_t started_ns;

/* Snapshots and resets walk whole tables, which they do without the core lock. This keeps them from
 * meeting. No launch takes it. */
static pthread_mutex_t walk_lock = PTHREAD_MUTEX_INITIALIZER;

void kt_session_add_source(struct kt_source *source)
{
    /* A child forked in the middle of a backend's pthread_once runs it again. */
    for (struct kt_source *added = sources; added; added = added->next)
        if (added == source)
            return;
    source->next = sources;
    while (!atomic_compare_exchange_weak(&sources, &source->next, source))
        ;
}

void kt_session_on_first_call(void (*started)(void))
{
    on_first_call = started;
}

bool kt_session_has_calls(void)
{
    return kt_apis_with_calls;
}

KT_RARE void kt_session_first_call(enum kt_api api)
{
    kt_core_lock();
    if (!kt_apis_with_calls)
        kt_host_start(kt_now_ns());
    kt_notes_have_report = true;
    bool first = !(atomic_fetch_or(&kt_apis_with_calls, 1U << api) & 1U << api);
    kt_core_unlock();

    void (*started)(void) = on_first_call;
    if (first && started)
        started();
}

void kt_session_collect(uint64_t deadline_ns)
{
    for (struct kt_source *source = sources; source; source = source->next)
        if (source->collect)
            source->collect(deadline_ns);
}

bool kt_session_may_have_failed(void)
{
    for (struct kt_source *source = sources; source; source = source->next)
        if (source->may_have_failed && source->may_have_failed())
            return true;
    return false;
}

static bool note_what_was_not_timed(struct kt_profile *profile)
{
    struct kt_stats sum = {0};
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_stats *stats = &profile->kernels[i].stats;
        sum.calls += stats->calls - stats->grouped;
        sum.timed += stats->timed;
    }
    return !sum.timed || sum.timed >= sum.calls ||
           kt_profile_note(profile, "estimated",
                           "%" PRIu64 " of %" PRIu64 " calls have a reading. Counts are exact; "
                           "totals over calls that have none are estimates.",
                           sum.timed, sum.calls);
}

/* The tables grow meanwhile, so each is copied before those that it points into. */
static bool copy_tables(struct kt_profile *profile, struct kt_ledger_copy *ledger)
{
    kt_ledger_copy(ledger);
    kt_core_lock();
    kt_changes_apply();
    size_t event_count = kt_timeline_length();
    kt_core_unlock();

    bool copied = kt_rows_snapshot(profile) && kt_timeline_snapshot(profile, event_count) &&
                  kt_scopes_snapshot(profile);

    kt_core_lock();
    copied = copied && kt_frames_snapshot(profile) && kt_devices_snapshot(profile);
    kt_host_snapshot(profile);
    kt_submits_snapshot(profile);
    profile->process.elapsed_ns = (double)(kt_now_ns() - started_ns);
    kt_core_unlock();
    return copied;
}

bool kt_session_snapshot(struct kt_profile *profile)
{
    struct kt_ledger_copy ledger = {0};

    *profile = (struct kt_profile){0};
    pthread_mutex_lock(&walk_lock);
    bool copied = copy_tables(profile, &ledger);
    pthread_mutex_unlock(&walk_lock);

    for (struct kt_source *source = sources; copied && source; source = source->next)
        if (source->describe)
            source->describe(profile);
    copied = copied && kt_copy_text(&profile->process.budget, kt_settings()->budget_text) &&
             kt_profile_tag_builds(profile) && kt_activity_summarize(profile, &ledger) &&
             kt_filter_rows(profile) && note_what_was_not_timed(profile) &&
             kt_notes_snapshot(profile) && kt_focus_snapshot(profile) &&
             kt_profile_fold(profile, kt_settings()->fold_above);
    if (!copied)
        kt_profile_free(profile);
    return copied;
}

void kt_session_reset(void)
{
    pthread_mutex_lock(&walk_lock);
    kt_core_lock();
    kt_epoch |= KT_EPOCH_RESETTING;
    kt_changes_drop();
    kt_core_unlock();

    kt_kernels_reset();
    kt_scopes_reset();
    kt_ledger_reset();

    kt_core_lock();
    started_ns = kt_now_ns();
    kt_frames_reset();
    kt_submits_reset();
    kt_timeline_reset();
    kt_notes_reset();
    kt_focus_reset(started_ns);
    kt_host_start(started_ns);
    /* Last, so that a call whose reading is accepted was counted after its counter was reset. */
    kt_epoch++;
    kt_core_unlock();
    pthread_mutex_unlock(&walk_lock);
}

static void before_fork(void)
{
    kt_core_lock();
    kt_map_lock_writers();
}

static void after_fork(void)
{
    kt_map_unlock_writers();
    kt_core_unlock();
}

static void after_fork_in_child(void)
{
    after_fork();
    pthread_mutex_init(&walk_lock, NULL);
    kt_journal_forget_lock();
    kt_apis_with_calls = 0;
    kt_notes_have_report = false;
    kt_budget_seed(0);
    kt_session_reset();
}

/* Fork handlers that are registered later run earlier, so backends lock before core does. */
__attribute__((constructor(101))) static void prepare_session(void)
{
    started_ns = kt_now_ns();
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
