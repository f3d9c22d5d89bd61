#include "core/live/activity/ledger.h"

#include "core/live/activity/queues.h"
#include "core/live/host.h"
#include "core/live/kernels.h"

#include <string.h>

enum { LAUNCHES_PER_COST_UPDATE = 16, ENTRIES_AHEAD = 12 };
/* A broken clock gives readings of years, a few of which would overflow the sums. */
#define LONGEST_WORK_NS (86400 * KT_SECOND)

static struct {
    struct kt_tally queued_ns, idle_ns, launches, starved_launches, waits;
    struct kt_tally own_host_ns, own_gpu_ns;
    uint64_t paused_ns; /* When recording was paused, if no launch has come since. */
    uint64_t skipped_ns;
    bool has_unseen_work; /* What was launched during a pause may still be in a queue. */
    /* Since the budget was last told what the GPU hid. */
    struct kt_lead hidden;
    uint64_t timed;
} ledger;

static void add(struct kt_tally *tally, int64_t amount)
{
    kt_tally_add(tally, &kt_step_window, amount);
}

static uint64_t wall_ns(void)
{
    return (uint64_t)(ledger.queued_ns.total + ledger.idle_ns.total);
}

static void follow_own_cost(void)
{
    add(&ledger.own_host_ns, (int64_t)kt_budget_host_spent_ns() - ledger.own_host_ns.total);
    add(&ledger.own_gpu_ns, (int64_t)kt_budget_gpu_spent_ns() - ledger.own_gpu_ns.total);
}

static void read_launch(const struct kt_entry *launch, uint32_t serial, uint64_t work_ns)
{
    uint64_t empty_ns = kt_queues_empty_ns();

    /* What the GPU did before the first launch, or while recording was paused, is not known. */
    if (!empty_ns)
        empty_ns = launch->at_ns;
    if (ledger.paused_ns && launch->at_ns > empty_ns) {
        ledger.skipped_ns += launch->at_ns - empty_ns;
        empty_ns = launch->at_ns;
    }
    ledger.paused_ns = 0;
    kt_idle_saw_launch(launch, empty_ns, &kt_step_window);
    if (launch->at_ns > empty_ns) {
        add(&ledger.idle_ns, (int64_t)(launch->at_ns - empty_ns));
        add(&ledger.starved_launches, 1);
        empty_ns = launch->at_ns;
    }
    kt_queues_launch(launch, serial, work_ns < LONGEST_WORK_NS ? work_ns : LONGEST_WORK_NS);
    add(&ledger.queued_ns, (int64_t)(kt_queues_empty_ns() - empty_ns));
    add(&ledger.launches, launch->launches);
    ledger.timed += (launch->flags & KT_ENTRY_TIMED) != 0;
    if (serial % LAUNCHES_PER_COST_UPDATE == 0 || (launch->flags & KT_ENTRY_TIMED))
        follow_own_cost();
}

static void read_calls(const struct kt_entry *calls, uint32_t serial,
                       struct kt_journal_cursor *cursor)
{
    struct kt_shape *shape = calls->shape;

    if (shape) {
        kt_steps_saw_calls(calls, cursor, wall_ns());
        add(&shape->calls_in_steps, calls->calls);
        cursor->unlaunched_ns += kt_shape_expected_ns(shape) * calls->calls;
    }
    if (calls->flags & KT_ENTRY_LAUNCH) {
        read_launch(calls, serial, cursor->unlaunched_ns);
        cursor->unlaunched_ns = 0;
        cursor->has_launched = true;
    }
}

/* After a wait or a reading has moved the time at which the queues will be empty. */
static void correct(uint64_t before_ns)
{
    int64_t later_ns = (int64_t)(kt_queues_empty_ns() - before_ns);

    if (ledger.has_unseen_work && later_ns > (int64_t)KT_WAKING_NS) {
        ledger.skipped_ns += (uint64_t)later_ns;
        ledger.has_unseen_work = false;
    } else {
        add(&ledger.queued_ns, later_ns);
    }
}

static void read_wait(const struct kt_entry *wait, struct kt_journal_cursor *cursor)
{
    uint64_t empty_ns = kt_queues_empty_ns();
    struct kt_lead lead = kt_queues_wait(wait);

    correct(empty_ns);
    ledger.has_unseen_work &= !(wait->flags & KT_ENTRY_DRAINED);
    kt_idle_saw_wait(wait);
    kt_steps_saw_wait(cursor);
    add(&ledger.waits, 1);
    /* Slower launches would only have shortened this wait. A thread that does nothing but wait
     * gives no time back to those that launch. */
    if (cursor->has_launched) {
        ledger.hidden.launches += lead.launches;
        ledger.hidden.timed += lead.timed;
    }
    cursor->has_launched &= !kt_wait_blocked(wait);
}

static KT_APART void read_other(const struct kt_entry *entry, struct kt_journal_cursor *cursor)
{
    if (entry->kind == KT_ENTRY_WAIT) {
        read_wait(entry, cursor);
    } else if (entry->kind == KT_ENTRY_READING) {
        uint64_t empty_ns = kt_queues_empty_ns();
        kt_queues_reading(entry);
        correct(empty_ns);
    } else if (entry->kind == KT_ENTRY_DRIVER) {
        kt_idle_saw_driver(entry);
    } else if (entry->kind == KT_ENTRY_PAUSE) {
        ledger.paused_ns = entry->at_ns;
        ledger.has_unseen_work = true;
    } else {
        kt_steps_saw_mark(entry, wall_ns());
    }
}

static KT_APART void refund_hidden(void)
{
    kt_host_refund_counting(ledger.hidden.launches);
    if (ledger.timed)
        kt_budget_refund((double)ledger.hidden.timed / (double)ledger.timed);
    ledger.hidden = (struct kt_lead){0};
    ledger.timed = 0;
}

static bool has_shape(const struct kt_entry *entry)
{
    return entry->kind == KT_ENTRY_CALLS && entry->shape;
}

/* The program has evicted most of this since its last step. A shape leads to what steps need. */
static void prefetch_after(const struct kt_entry *entry)
{
    const struct kt_entry *far = entry + ENTRIES_AHEAD, *near = entry + ENTRIES_AHEAD / 2;

    if (has_shape(far)) {
        __builtin_prefetch(far->shape);
        __builtin_prefetch(&far->shape->calls_in_steps, 1);
        __builtin_prefetch(&far->shape->family);
    }
    if (has_shape(near - 1) && has_shape(near))
        kt_steps_prefetch(near - 1, near);
}

static KT_HOT void read_entries(struct kt_journal_run run)
{
    for (uint32_t i = 0; i < run.count; i++) {
        if (i + ENTRIES_AHEAD < run.count)
            prefetch_after(&run.entries[i]);
        if (run.entries[i].kind == KT_ENTRY_CALLS)
            read_calls(&run.entries[i], run.first_serial + i, run.cursor);
        else
            read_other(&run.entries[i], run.cursor);
    }
    if (ledger.hidden.launches)
        refund_hidden();
}

static struct kt_ledger_sums read_sums(const struct kt_window *window)
{
    return (struct kt_ledger_sums){
        .queued_ns = kt_tally_read(&ledger.queued_ns, window),
        .launches = kt_tally_read(&ledger.launches, window),
        .waits = kt_tally_read(&ledger.waits, window),
        .starved_launches = kt_tally_read(&ledger.starved_launches, window),
        .own_host_ns = kt_tally_read(&ledger.own_host_ns, window),
        .own_gpu_ns = kt_tally_read(&ledger.own_gpu_ns, window),
        .idle_ns = kt_tally_read(&ledger.idle_ns, window),
        .launch_idle_ns = kt_idle_of_launches_ns(window),
    };
}

/* A loop that came early, such as one that loads weights, is not the program's step. */
static bool steps_are_the_work(const struct kt_ledger_copy *copy)
{
    double before_ns = (double)kt_tally_before_window(&ledger.queued_ns, &kt_step_window);
    double after_ns = copy->run.queued_ns - before_ns - copy->steps.queued_ns;

    return copy->marks.source < KT_STEPS_SCOPE || after_ns <= 2 * copy->steps.queued_ns;
}

static void copy_calls_in_steps(bool has_steps)
{
    for (struct kt_kernel *kernel = kt_first_kernel; kernel; kernel = kernel->next)
        for (struct kt_shape *shape = kernel->shapes; shape; shape = shape->next)
            for (struct kt_shape *variant = shape; variant; variant = variant->next_variant)
                variant->measured_calls =
                    has_steps ? (uint64_t)kt_tally_read(&variant->calls_in_steps, &kt_step_window)
                              : 0;
}

void kt_ledger_copy(struct kt_ledger_copy *copy)
{
    if (!kt_journal_lock()) {
        copy_calls_in_steps(false);
        return;
    }
    kt_journal_read_all();
    follow_own_cost();
    copy->marks = kt_steps_marks();
    copy->run = read_sums(NULL);
    copy->steps = read_sums(&kt_step_window);
    copy->skipped_ns = (double)ledger.skipped_ns;
    copy->share_dropped = kt_journal_share_dropped();

    bool has_steps = copy->marks.source && copy->steps.launches > 0 && steps_are_the_work(copy);
    copy->measured_steps = has_steps ? kt_step_window.open - kt_step_window.first : 0;
    copy->start_up_ns = has_steps
                            ? (double)(kt_tally_before_window(&ledger.queued_ns, &kt_step_window) +
                                       kt_tally_before_window(&ledger.idle_ns, &kt_step_window))
                            : 0;
    copy->idle_count = kt_idle_read(copy->idle, has_steps ? &kt_step_window : NULL);
    copy_calls_in_steps(has_steps);
    kt_journal_unlock();
}

void kt_ledger_reset(void)
{
    if (!kt_journal_lock())
        return;
    kt_journal_discard_all();
    if (ledger.launches.step || ledger.waits.step)
        kt_idle_reset();
    memset(&ledger, 0, sizeof ledger);
    kt_queues_reset();
    kt_steps_reset();
    kt_journal_unlock();
}

__attribute__((constructor(101))) static void become_reader(void)
{
    kt_journal_set_reader(read_entries);
}
