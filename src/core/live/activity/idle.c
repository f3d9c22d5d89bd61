#include "core/live/activity/idle.h"

#include "core/live/rows.h"

#include <string.h>

enum { DRIVER_CALLS = 8, SLOTS_TRIED = 16 };
/* With this much work queued, the queue has filled again after a wait. */
#define FULL_QUEUE_NS KT_MILLISECOND

struct account {
    bool used;
    enum kt_idle_cause cause;
    uint32_t origin;
    const char *call;
    struct kt_tally ns, pauses;
};

static struct {
    /* The first ones are those with no place, one for each cause. */
    struct account accounts[KT_IDLE_SUMS];
    uint64_t host_active_ns; /* The last launch, or the end of the last wait. */
    bool just_waited;
    /* Had the host not waited, it could have been this far ahead of the GPU. */
    uint64_t lead_lost_ns;
    uint32_t wait_origin;
    /* Since the last launch. */
    struct kt_entry driver_calls[DRIVER_CALLS];
    size_t driver_call_count;
} idle;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static struct account *account_for(enum kt_idle_cause cause, uint32_t origin, const char *call)
{
    /* Launches have so many origins that they would crowd the other causes out. */
    const size_t slots = (KT_IDLE_SUMS - KT_IDLE_CAUSE_COUNT) / 2;
    struct account *half = idle.accounts + KT_IDLE_CAUSE_COUNT + (cause == KT_IDLE_LAUNCH) * slots;
    size_t first = ((uintptr_t)call + origin * (size_t)KT_IDLE_CAUSE_COUNT + cause) % slots;

    for (size_t i = 0; (origin || call) && i < SLOTS_TRIED; i++) {
        struct account *account = &half[(first + i) % slots];
        if (!account->used)
            *account = (struct account){true, cause, origin, call};
        if (account->cause == cause && account->origin == origin && account->call == call)
            return account;
    }
    return &idle.accounts[cause];
}

void kt_idle_saw_wait(const struct kt_entry *wait)
{
    uint64_t span_ns = (uint64_t)wait->span_ns;

    if (kt_wait_ends_pause(wait, idle.host_active_ns))
        idle.host_active_ns = wait->at_ns;
    if (span_ns >= idle.lead_lost_ns || !idle.just_waited)
        idle.wait_origin = wait->origin;
    if (span_ns > idle.lead_lost_ns)
        idle.lead_lost_ns = span_ns;
    idle.just_waited = true;
}

void kt_idle_saw_driver(const struct kt_entry *call)
{
    struct kt_entry *last = &idle.driver_calls[DRIVER_CALLS - 1];

    if (idle.driver_call_count < DRIVER_CALLS) {
        idle.driver_calls[idle.driver_call_count++] = *call;
        return;
    }
    /* The longer one takes the other's time. */
    float span_ns = last->span_ns + call->span_ns;
    if (call->span_ns > last->span_ns)
        *last = *call;
    last->at_ns = call->at_ns;
    last->span_ns = span_ns;
}

/* Returns the part of the gap that is left, and takes the calls' time out of the host's pause. */
static KT_APART uint64_t book_driver_calls(uint64_t empty_ns, uint64_t gap_ns, uint64_t *pause_ns,
                                           const struct kt_window *window)
{
    for (size_t i = 0; i < idle.driver_call_count; i++) {
        const struct kt_entry *call = &idle.driver_calls[i];
        uint64_t span_ns = (uint64_t)call->span_ns;
        *pause_ns -= least(span_ns, *pause_ns);
        if (call->at_ns <= empty_ns)
            continue;
        uint64_t part_ns = least(least(span_ns, call->at_ns - empty_ns), gap_ns);
        kt_tally_add(&account_for(KT_IDLE_DRIVER, call->origin, call->call)->ns, window,
                     (int64_t)part_ns);
        gap_ns -= part_ns;
    }
    return gap_ns;
}

static void book_gap(const struct kt_entry *launch, uint64_t empty_ns,
                     const struct kt_window *window)
{
    uint64_t gap_ns = launch->at_ns - empty_ns;
    uint64_t pause_ns = launch->at_ns - least(idle.host_active_ns, launch->at_ns);

    if (idle.driver_call_count)
        gap_ns = book_driver_calls(empty_ns, gap_ns, &pause_ns, window);
    if (pause_ns >= KT_LONG_PAUSE_NS) {
        struct account *account = account_for(KT_IDLE_HOST, launch->origin, NULL);
        kt_tally_add(&account->ns, window, (int64_t)gap_ns);
        kt_tally_add(&account->pauses, window, gap_ns > 0);
        idle.lead_lost_ns -= least(gap_ns, idle.lead_lost_ns);
        return;
    }
    uint64_t refill_ns = idle.just_waited ? gap_ns : least(gap_ns, idle.lead_lost_ns);
    if (refill_ns) {
        kt_tally_add(&account_for(KT_IDLE_SYNC, idle.wait_origin, NULL)->ns, window,
                     (int64_t)refill_ns);
        idle.lead_lost_ns -= least(refill_ns, idle.lead_lost_ns);
    }
    if (gap_ns > refill_ns) {
        uint32_t origin = launch->shape ? launch->shape->last_origin : 0;
        kt_tally_add(&account_for(KT_IDLE_LAUNCH, origin, NULL)->ns, window,
                     (int64_t)(gap_ns - refill_ns));
    }
}

void kt_idle_saw_launch(const struct kt_entry *launch, uint64_t empty_ns,
                        const struct kt_window *window)
{
    if (launch->at_ns > empty_ns)
        book_gap(launch, empty_ns, window);
    else if (empty_ns - launch->at_ns > FULL_QUEUE_NS)
        idle.lead_lost_ns = 0;
    idle.host_active_ns = launch->at_ns;
    idle.just_waited = false;
    idle.driver_call_count = 0;
}

static enum kt_idle_cause cause_of(const struct account *account)
{
    return account->used ? account->cause : (enum kt_idle_cause)(account - idle.accounts);
}

size_t kt_idle_read(struct kt_idle_sum sums[KT_IDLE_SUMS], const struct kt_window *window)
{
    size_t count = 0;

    for (size_t i = 0; i < KT_IDLE_SUMS; i++) {
        const struct account *account = &idle.accounts[i];
        struct kt_idle_sum sum = {cause_of(account), account->origin, account->call,
                                  kt_tally_read(&account->ns, window),
                                  kt_tally_read(&account->pauses, window)};
        if (sum.total_ns > 0)
            sums[count++] = sum;
    }
    return count;
}

double kt_idle_of_launches_ns(const struct kt_window *window)
{
    double total_ns = 0;

    for (size_t i = 0; i < KT_IDLE_SUMS; i++)
        if (cause_of(&idle.accounts[i]) == KT_IDLE_LAUNCH)
            total_ns += kt_tally_read(&idle.accounts[i].ns, window);
    return total_ns;
}

void kt_idle_reset(void)
{
    memset(&idle, 0, sizeof idle);
}
