#include "core/live/focus.h"

#include "core/live/activity/journal.h"
#include "core/live/lock.h"
#include "core/sampling/budget.h"

/* With none of the first four set, a launch is recorded with no further check. */
enum {
    UNOPENED = 1 << 0,
    PAUSED = 1 << 1,
    SKIPPING = 1 << 2,
    EXPIRING = 1 << 3,
    NEEDS_CHECK = UNOPENED | PAUSED | SKIPPING | EXPIRING,
    SWITCHED = 1 << 4, /* The program has chosen, so the settings no longer decide. */
    LEFT_OUT_PAUSED = 1 << 5,
    LEFT_OUT_WINDOW = 1 << 6,
};

static atomic_uint state = UNOPENED;
static _Atomic uint64_t window_start_ns;
/* What kt_recorded_ns() reads during a pause, and how far pauses have put it behind. */
static _Atomic uint64_t paused_at_ns, paused_for_ns;

static bool starts_enabled(void)
{
    return kt_settings()->enable && !kt_settings()->follow_cuda_profiler;
}

static void open_window(void)
{
    const struct kt_settings *settings = kt_settings();
    bool opening;

    kt_core_lock();
    opening = state & UNOPENED;
    if (opening) {
        kt_budget_start(&settings->budget, kt_now_ns());
        window_start_ns = kt_now_ns() + settings->skip_ns;
        state |= (settings->skip_ns ? SKIPPING : 0) | (settings->duration_ns ? EXPIRING : 0) |
                 ((state & SWITCHED) || starts_enabled() ? 0 : PAUSED);
        state &= ~UNOPENED;
    }
    kt_core_unlock();
    if (opening)
        kt_options_warn();
}

static bool leave_out(unsigned reason)
{
    if (!(state & reason))
        state |= reason;
    return false;
}

static bool is_in_window(uint64_t now_ns)
{
    return now_ns >= window_start_ns &&
           (!(state & EXPIRING) || now_ns - window_start_ns < kt_settings()->duration_ns);
}

static KT_APART bool decide(void)
{
    if (state & UNOPENED)
        open_window();
    if (state & PAUSED)
        return leave_out(LEFT_OUT_PAUSED);

    uint64_t now_ns = kt_now_ns();
    if (!is_in_window(now_ns))
        return leave_out(LEFT_OUT_WINDOW);
    if (state & SKIPPING) {
        state &= ~SKIPPING;
        kt_budget_resume(now_ns);
    }
    return true;
}

bool kt_recording(void)
{
    return !(state & NEEDS_CHECK) || decide();
}

bool kt_would_record(void)
{
    unsigned seen = state;
    if (seen & UNOPENED)
        return kt_focus_enabled() && !kt_settings()->skip_ns;
    return !(seen & NEEDS_CHECK) || (!(seen & PAUSED) && is_in_window(kt_now_ns()));
}

/* A clock that runs only inside the window. */
static uint64_t window_clock_ns(void)
{
    const struct kt_settings *settings = kt_settings();
    uint64_t now_ns = kt_now_ns();
    if (state & UNOPENED)
        return settings->skip_ns ? 0 : now_ns;

    uint64_t start_ns = window_start_ns;
    if (settings->duration_ns && now_ns > start_ns + settings->duration_ns)
        now_ns = start_ns + settings->duration_ns;
    if (!settings->skip_ns)
        return now_ns;
    return now_ns > start_ns ? now_ns - start_ns : 0;
}

uint64_t kt_recorded_ns(void)
{
    return kt_focus_enabled() ? window_clock_ns() - paused_for_ns : paused_at_ns;
}

void kt_focus_enable(bool enable)
{
    kt_core_lock();
    if (!enable)
        paused_at_ns = kt_recorded_ns();
    else if (!kt_focus_enabled())
        paused_for_ns = window_clock_ns() - paused_at_ns;
    state |= SWITCHED;
    if (!enable) {
        /* Resuming forgets the time since the last advance, so what that earned is booked now. */
        if (!(atomic_fetch_or(&state, PAUSED) & (UNOPENED | PAUSED | SKIPPING)))
            kt_budget_advance(kt_now_ns());
    } else if (atomic_fetch_and(&state, ~PAUSED) & PAUSED) {
        kt_budget_resume(kt_now_ns());
    }
    kt_core_unlock();
    if (!enable)
        kt_journal_write(&(struct kt_entry){kt_now_ns(), .kind = KT_ENTRY_PAUSE});
}

bool kt_focus_enabled(void)
{
    unsigned seen = state;
    return (seen & (UNOPENED | SWITCHED)) == UNOPENED ? starts_enabled() : !(seen & PAUSED);
}

bool kt_focus_snapshot(struct kt_profile *profile)
{
    if ((state & LEFT_OUT_PAUSED) &&
        !kt_profile_note(profile, "paused", "Launches made while ktrace was paused are left out."))
        return false;
    return !(state & LEFT_OUT_WINDOW) ||
           kt_profile_note(profile, "window",
                           "Launches outside the time that KTRACE_SKIP and "
                           "KTRACE_DURATION give are left out.");
}

void kt_focus_reset(uint64_t now_ns)
{
    if (!(state & UNOPENED))
        kt_budget_start(&kt_settings()->budget, now_ns);
    state &= ~(LEFT_OUT_PAUSED | LEFT_OUT_WINDOW);
}
