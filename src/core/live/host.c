#include "core/live/host.h"

#include "core/live/activity/journal.h"
#include "core/live/focus.h"
#include "core/live/lock.h"
#include "core/model/notes.h"

#include <math.h>

enum { LAUNCHES_PER_TICK = 256 };
#define TICK_NS (2 * KT_MILLISECOND)
/* What counting a launch costs with warm caches, and the most that is not an interruption. */
#define LEAST_COUNTING_NS 50.0
#define MOST_COUNTING_NS 2000.0
/* A call to the driver that is quicker than a launch is not worth telling apart. */
#define QUICK_CALL_NS (5 * KT_MICROSECOND)

static const struct kt_locator *locator;
static _Atomic double counting_ns = LEAST_COUNTING_NS;
static _Atomic uint64_t next_tick_ns;
static uint64_t started_ns, last_work_ns, launches_charged;
static double counting_charged_ns;
static _Atomic uint64_t launches_hidden;

void kt_host_locate_with(const struct kt_locator *chosen)
{
    locator = chosen;
}

void kt_host_start(uint64_t now_ns)
{
    kt_counter_reset(&kt_launch_counter);
    kt_counter_reset(&kt_expected_ns_counter);
    kt_counter_reset(&kt_wait_ns_counter);
    started_ns = last_work_ns = now_ns;
    launches_charged = 0;
    launches_hidden = 0;
    counting_charged_ns = 0;
}

void kt_host_saw_work(uint64_t until_ns)
{
    if (until_ns > last_work_ns)
        last_work_ns = until_ns;
}

void kt_host_snapshot(struct kt_profile *profile)
{
    double hidden_share = fmin((double)launches_hidden / fmax((double)launches_charged, 1), 1);

    profile->host = (struct kt_host){
        .wall_ns = (double)(last_work_ns - started_ns),
        .wait_ns = (double)kt_counter_read(&kt_wait_ns_counter),
        .added_ns = fmax(kt_budget_spent_ns() - hidden_share * counting_charged_ns, 0),
    };
}

void kt_record_counting_cost(double ns)
{
    if (ns < MOST_COUNTING_NS)
        counting_ns = counting_ns + (fmax(ns, LEAST_COUNTING_NS) - counting_ns) / 16;
}

void kt_host_refund_counting(uint64_t launches)
{
    launches_hidden += launches;
}

/* Pays for counting, and advances the budget's clock. */
static KT_RARE void tick(uint64_t now_ns)
{
    if (now_ns < next_tick_ns || !kt_core_try_lock())
        return;
    next_tick_ns = now_ns + TICK_NS;
    uint64_t launches = kt_counter_read(&kt_launch_counter) - launches_charged;
    double cost_ns = (double)launches * counting_ns;
    launches_charged += launches;
    counting_charged_ns += cost_ns;
    kt_host_saw_work(now_ns);
    kt_core_unlock();

    kt_budget_charge_fixed(cost_ns);
    kt_budget_advance(now_ns);
}

static uint16_t lane_number(uint64_t lane)
{
    return lane ? (uint16_t)(lane * UINT64_C(0x9e3779b97f4a7c15) >> 48 | 1) : 0;
}

/* Of the thread's last few entries. A variant is not as steady as its family. */
static KT_APART uint64_t point_in_loop(const struct kt_journal *journal)
{
    uint64_t key = 0;

    for (uint32_t back = 1, taken = 0; back <= 8 && taken < 3; back++) {
        const struct kt_entry *entry =
            &journal->entries[(journal->written - back) % KT_JOURNAL_ENTRIES];
        if (entry->kind == KT_ENTRY_WAIT || (entry->kind == KT_ENTRY_CALLS && entry->shape)) {
            key = key * 31 + (entry->kind == KT_ENTRY_WAIT ? 1 : (uintptr_t)entry->shape->family);
            taken++;
        }
    }
    return key;
}

static KT_APART struct kt_entry *append_entry(struct kt_shape *graph)
{
    struct kt_entry *entry = kt_journal_append();
    if (entry)
        *entry = (struct kt_entry){.shape = graph};
    return entry;
}

static struct kt_entry *entry_for_launch(struct kt_shape *graph)
{
    struct kt_journal *journal = kt_journal_own();

    if (!graph && journal && journal->written != journal->published)
        return &journal->entries[(journal->written - 1) % KT_JOURNAL_ENTRIES];
    return append_entry(graph);
}

uint32_t kt_record_submission(const struct kt_submission *submission)
{
    uint64_t at_ns = submission->at_ns ? submission->at_ns : kt_now_ns();
    struct kt_entry *entry = entry_for_launch(submission->graph);
    uint32_t serial = 0;

    if (entry) {
        struct kt_journal *journal = kt_journal_own();
        entry->at_ns = at_ns;
        entry->lane = lane_number(submission->queue.lane);
        entry->device = (uint8_t)submission->queue.device;
        entry->launches = submission->launches < UINT16_MAX ? submission->launches : UINT16_MAX;
        entry->flags |= KT_ENTRY_LAUNCH | (submission->timed ? KT_ENTRY_TIMED : 0) |
                        (submission->watched ? KT_ENTRY_WATCHED : 0) |
                        (submission->prepared ? KT_ENTRY_PREPARED : 0);
        if (at_ns > journal->active_ns + KT_LONG_PAUSE_NS && locator)
            entry->origin = locator->pause(point_in_loop(journal), &journal->active_ns);
        atomic_store_explicit(&journal->active_ns, at_ns, memory_order_relaxed);
        kt_journal_publish(journal);
        serial = journal->first_serial + journal->written - 1;
    }
    if (kt_counter_add(&kt_launch_counter, submission->launches) % LAUNCHES_PER_TICK <
        submission->launches)
        tick(at_ns);
    return serial;
}

void kt_record_finished(uint32_t serial, uint64_t ended_ns)
{
    kt_journal_write(&(struct kt_entry){kt_now_ns(), .ended_ns = ended_ns, .serial = serial,
                                        .kind = KT_ENTRY_READING});
}

static uint32_t locate_call(const char *call)
{
    const struct kt_journal *journal = kt_journal_own();
    return locator && journal ? locator->call(point_in_loop(journal) + (uintptr_t)call) : 0;
}

void kt_record_range_edge(void)
{
    const struct kt_journal *journal = kt_journal_own();

    if (locator && journal && kt_would_record())
        locator->range_edge(point_in_loop(journal), journal->active_ns);
}

/* Asking kt_recording() before the first launch would start the time window. */
static bool is_following(void)
{
    return kt_notes_have_report && kt_recording();
}

void kt_host_will_wait(void)
{
    kt_journal_read_early();
}

void kt_record_wait(struct kt_queue queue, uint64_t since_ns, bool drained)
{
    if (!is_following())
        return;

    uint64_t now_ns = kt_now_ns();
    struct kt_entry wait = {now_ns,
                            .span_ns = (float)(now_ns - since_ns),
                            .origin = locate_call(NULL),
                            .lane = lane_number(queue.lane),
                            .device = (uint8_t)queue.device,
                            .kind = KT_ENTRY_WAIT,
                            .flags = drained ? KT_ENTRY_DRAINED : 0};
    kt_counter_add(&kt_wait_ns_counter, now_ns - since_ns);
    kt_journal_write(&wait);

    struct kt_journal *journal = kt_journal_own();
    if (journal && kt_wait_ends_pause(&wait, journal->active_ns))
        journal->active_ns = now_ns;
}

void kt_record_driver_call(const char *call, uint64_t since_ns)
{
    uint64_t now_ns = kt_now_ns();

    if (now_ns - since_ns >= QUICK_CALL_NS && is_following())
        kt_journal_write(&(struct kt_entry){now_ns, .call = call,
                                            .span_ns = (float)(now_ns - since_ns),
                                            .origin = locate_call(call), .kind = KT_ENTRY_DRIVER});
}
