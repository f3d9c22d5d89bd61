#include "core/live/record.h"

#include "core/live/activity/journal.h"
#include "core/live/activity/submits.h"
#include "core/live/changes.h"
#include "core/live/frames.h"
#include "core/live/lock.h"
#include "core/live/session.h"
#include "core/live/timeline/timeline.h"
#include "core/model/notes.h"

#include <math.h>

/* Ten years. More is a time of day, or a negative difference that wrapped around. */
#define LONGEST_READING_NS (3653 * 86400e9)

static inline struct kt_ticket count(struct kt_cell *cell, uint64_t calls, uint8_t entry_flags)
{
    struct kt_shape *shape = cell->shape;
    struct kt_ticket ticket = {cell, kt_epoch, kt_current_frame};

    if (ticket.epoch & KT_EPOCH_RESETTING) {
        /* The call belongs to the profile that is being forgotten. */
        ticket.epoch--;
        return ticket;
    }
    if (!(kt_apis_with_calls & 1U << shape->api))
        kt_session_first_call(shape->api);
    kt_counter_add(&cell->calls, calls);
    if (!shape->on_gpu)
        return ticket;

    ticket.expected_ns = kt_shape_expected_ns(shape);
    kt_counter_add(&kt_expected_ns_counter, ticket.expected_ns * calls);
    struct kt_entry *entry = kt_journal_append();
    if (entry)
        *entry = (struct kt_entry){.shape = shape, .calls = (uint32_t)calls, .flags = entry_flags};
    return ticket;
}

struct kt_ticket kt_record_calls(struct kt_cell *cell, uint64_t calls)
{
    return count(cell, calls, 0);
}

struct kt_ticket kt_record_graph_calls(struct kt_cell *cell, uint64_t calls)
{
    return count(cell, calls, KT_ENTRY_IN_GRAPH);
}

void kt_record_amount(struct kt_ticket ticket, uint64_t amount)
{
    if (ticket.epoch == kt_epoch)
        kt_counter_add(&ticket.cell->shape->kernel->amount, amount);
}

static KT_RARE void refuse_reading(struct kt_ticket ticket)
{
    kt_record_lost(ticket);
    kt_note_count("bad-duration", 1,
                  "Calls that are counted but have no reading, because it was over ten years");
}

void kt_record_reading(struct kt_ticket ticket, const struct kt_reading *reading)
{
    if (!(reading->duration_ns <= LONGEST_READING_NS)) {
        refuse_reading(ticket);
        return;
    }

    struct kt_shape *shape = ticket.cell->shape;
    uint64_t ns = (uint64_t)(fmax(reading->duration_ns, 0) + 0.5);
    uint64_t now_ns = kt_now_ns();

    kt_changes_lock();
    if (ticket.epoch == kt_epoch) {
        kt_change_make(&(struct kt_change){KT_CHANGE_READING, ticket.cell,
                                           .reading = {ns, reading->weight, reading->launch_ns,
                                                       reading->warm_up, ticket.origin,
                                                       reading->may_compile}});
        if (reading->start_ns)
            kt_timeline_add(shape->kernel, (struct kt_lane_key){reading->lane, reading->lane_owner},
                            (struct kt_span){&shape->family->crowding, reading->start_ns,
                                             reading->start_ns + ns, reading->batch,
                                             reading->warm_up ? 1 : reading->weight});
        if (reading->may_compile)
            kt_frames_add_first_call(ticket.frame, (double)ns);
        if (shape->on_gpu) {
            kt_frames_correct(ticket.frame, (double)ns - (double)ticket.expected_ns);
            kt_host_saw_work(reading->start_ns ? reading->start_ns + ns : now_ns);
        }
    }
    kt_core_unlock();
    kt_budget_advance(now_ns);
}

KT_RARE void kt_record_lost(struct kt_ticket ticket)
{
    kt_changes_lock();
    if (ticket.epoch == kt_epoch)
        kt_change_make(&(struct kt_change){KT_CHANGE_LOST, ticket.cell});
    kt_core_unlock();
}

KT_RARE void kt_record_work(struct kt_ticket ticket, const struct kt_work *work)
{
    kt_changes_lock();
    if (ticket.epoch == kt_epoch && ticket.cell->site.level != KT_LEVEL_UNDECLARED)
        kt_change_make(&(struct kt_change){KT_CHANGE_WORK, ticket.cell, .work = *work});
    kt_core_unlock();
}

void kt_record_unexplained(uint32_t epoch, double ns, double weight)
{
    kt_core_lock();
    if (epoch == kt_epoch)
        kt_submits_add_reading(ns, weight);
    kt_core_unlock();
}

void kt_record_frame(void)
{
    if (!kt_session_has_calls() || !kt_recording())
        return;
    kt_core_lock();
    kt_frames_end();
    kt_core_unlock();
    kt_journal_write(&(struct kt_entry){kt_now_ns(), .kind = KT_ENTRY_FRAME});
}
