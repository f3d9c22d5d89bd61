#include "backend/cuda/timer/stopwatch.h"

#include "base/map.h"
#include "core/model/notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CUPTI_KERNEL = 3, CUPTI_CONCURRENT_KERNEL = 10 };
/* A tuner that runs a candidate no more often than this may not be taking a median. */
enum { LAUNCHES_OF_A_TRIAL = 32 };
/* Events have timing by default. One recorded more often than this and never read is for waits. */
enum { RECORDS_OF_A_WARM_UP = 3 };
#define MOST_OF_AN_INTERVAL 0.01
#define UNREAD_EVENT (UINT64_C(1) << 16)

struct timing_event {
    atomic_bool unread, was_read;
    _Atomic uint64_t records;
};

static struct kt_map timing_events;
/* A bit for each kind of CUPTI record, plus UNREAD_EVENT for each event: one load at a launch. */
static _Atomic uint64_t watchers;
/* Since the program last recorded a timing event. */
static _Atomic uint64_t interval_start_ns, interval_spent_ns;

static void set_unread(struct timing_event *event, bool unread)
{
    if (event && atomic_exchange(&event->unread, unread) != unread)
        watchers += unread ? UNREAD_EVENT : -UNREAD_EVENT;
}

void kt_stopwatch_event_destroying(CUevent handle)
{
    if (!kt_stopwatch_is_timing_event(handle))
        return;
    KT_KEEP_ERRNO;
    struct timing_event *event = kt_map_remove(&timing_events, (uintptr_t)handle);
    set_unread(event, false);
    free(event);
}

void kt_stopwatch_event_created(CUevent handle, unsigned flags)
{
    /* An event that ended with its context has left its record under this handle. */
    kt_stopwatch_event_destroying(handle);
    if (flags & CU_EVENT_DISABLE_TIMING)
        return;
    struct timing_event *event = calloc(1, sizeof *event);
    if (!event || !kt_map_put(&timing_events, (uintptr_t)handle, event)) {
        free(event);
        kt_note_no_memory();
    }
}

bool kt_stopwatch_is_timing_event(CUevent handle)
{
    return kt_map_get(&timing_events, (uintptr_t)handle);
}

void kt_stopwatch_event_recorded(CUevent handle)
{
    struct timing_event *event = kt_map_get(&timing_events, (uintptr_t)handle);
    bool is_timer = event && (event->was_read || ++event->records <= RECORDS_OF_A_WARM_UP);

    set_unread(event, is_timer);
    if (is_timer) {
        interval_start_ns = kt_now_ns();
        interval_spent_ns = 0;
    }
}

static void read_event(CUevent handle)
{
    struct timing_event *event = kt_map_get(&timing_events, (uintptr_t)handle);
    if (event)
        event->was_read = true;
    set_unread(event, false);
}

void kt_stopwatch_events_read(CUevent start, CUevent end)
{
    read_event(start);
    read_event(end);
}

void kt_stopwatch_cupti_switched(int activity_kind, bool on)
{
    if (activity_kind != CUPTI_KERNEL && activity_kind != CUPTI_CONCURRENT_KERNEL)
        return;
    if (on)
        watchers |= UINT64_C(1) << activity_kind;
    else
        watchers &= ~(UINT64_C(1) << activity_kind);
}

void kt_stopwatch_cupti_finalized(void)
{
    watchers &= ~(UNREAD_EVENT - 1);
}

bool kt_stopwatch_is_running(void)
{
    return watchers;
}

/* The host's time since the last event, and the launch's own, each bound the interval from below.
 */
static bool fits_in_interval(const struct kt_sampler *sampler, double cost_ns)
{
    double known_ns =
        fmax((double)(int64_t)(kt_now_ns() - interval_start_ns), sampler->duration_ns);
    return (double)interval_spent_ns + cost_ns <= MOST_OF_AN_INTERVAL * known_ns;
}

static KT_APART double draw_while_watched(struct kt_sampler *sampler, double cost_ns,
                                          bool times_itself)
{
    if (watchers % UNREAD_EVENT) {
        kt_note("cuda-cupti", "Launches were only counted while another profiler, such as "
                              "torch.profiler, recorded through CUPTI.");
        return 0;
    }

    bool fits = !times_itself && fits_in_interval(sampler, cost_ns);
    bool in_trial = sampler->watched_launches < LAUNCHES_OF_A_TRIAL;
    if (in_trial)
        sampler->watched_launches++;
    bool explore = fits || sampler->duration_ns == 0;
    double weight = fits || !in_trial ? kt_budget_draw_sparingly(sampler, cost_ns, explore) : 0;
    if (weight > 0)
        interval_spent_ns += (uint64_t)cost_ns;
    else
        kt_note("cuda-stopwatch",
                "Few launches were timed between the program's own timing "
                "events, whatever the budget, so as not to change what they read.");
    return weight;
}

double kt_stopwatch_draw(struct kt_sampler *sampler, double cost_ns, bool times_itself)
{
    return watchers || times_itself ? draw_while_watched(sampler, cost_ns, times_itself)
                                    : kt_budget_draw(sampler, cost_ns);
}

void kt_stopwatch_forget(void)
{
    memset(&timing_events, 0, sizeof timing_events);
    watchers = 0;
}
