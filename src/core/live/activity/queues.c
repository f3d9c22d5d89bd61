#include "core/live/activity/queues.h"

#include <string.h>

/* With more lanes busy at once, the one that ends first is forgotten. */
enum { LANES = 16 };
/* More than a queue holds, so a reading that has not come by then never will. */
enum { LAUNCHES_PER_LOST_PROBE = 4096 };
/* About what a GPU takes between two launches that are both queued. */
#define BETWEEN_LAUNCHES_NS KT_MICROSECOND

struct lane {
    uint16_t id;
    uint8_t device;
    bool unwaited; /* It has had a launch since it was last known to be empty. */
    uint64_t launched_ns, empty_ns;
    struct kt_lead lead;
    /* A timed launch whose reading will show how far behind the GPU is. */
    struct {
        bool awaited, busy_since;
        uint32_t serial;
        uint64_t work_since_ns;
        uint64_t unqueued_end_ns; /* When it would end, were nothing ahead of it. */
    } probe;
};

static struct {
    struct lane lanes[LANES];
    size_t count, recent;
    uint64_t empty_ns;
} queues;

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

uint64_t kt_queues_empty_ns(void)
{
    return queues.empty_ns;
}

static bool is_lane_of(const struct lane *lane, const struct kt_entry *entry)
{
    return lane->id == entry->lane && lane->device == entry->device;
}

static KT_APART struct lane *find_or_take_lane(const struct kt_entry *launch)
{
    size_t first_to_end = 0;

    for (size_t i = 0; i < queues.count; i++) {
        if (is_lane_of(&queues.lanes[i], launch))
            return &queues.lanes[queues.recent = i];
        if (queues.lanes[i].empty_ns < queues.lanes[first_to_end].empty_ns)
            first_to_end = i;
    }
    queues.recent = queues.count < LANES ? queues.count++ : first_to_end;
    queues.lanes[queues.recent] = (struct lane){launch->lane, launch->device};
    return &queues.lanes[queues.recent];
}

void kt_queues_launch(const struct kt_entry *launch, uint32_t serial, uint64_t work_ns)
{
    struct lane *lane = &queues.lanes[queues.recent];
    if (!queues.count || !is_lane_of(lane, launch))
        lane = find_or_take_lane(launch);

    bool was_busy = lane->empty_ns > launch->at_ns;
    work_ns += was_busy ? BETWEEN_LAUNCHES_NS : 0;
    if (was_busy && !(launch->flags & KT_ENTRY_PREPARED)) {
        lane->lead.launches += launch->launches;
        lane->lead.timed += (launch->flags & KT_ENTRY_TIMED) != 0;
    } else {
        lane->lead = (struct kt_lead){0};
    }
    lane->empty_ns = later(lane->empty_ns, launch->at_ns) + work_ns;
    lane->launched_ns = later(lane->launched_ns, launch->at_ns);
    lane->unwaited = true;
    queues.empty_ns = later(queues.empty_ns, lane->empty_ns);

    lane->probe.work_since_ns += work_ns;
    lane->probe.busy_since &= was_busy;
    if ((launch->flags & KT_ENTRY_TIMED) &&
        (!lane->probe.awaited || serial - lane->probe.serial > LAUNCHES_PER_LOST_PROBE)) {
        lane->probe.awaited = lane->probe.busy_since = true;
        lane->probe.serial = serial;
        lane->probe.work_since_ns = 0;
        lane->probe.unqueued_end_ns = launch->at_ns + work_ns;
    }
}

static void find_last_to_end(void)
{
    queues.empty_ns = 0;
    for (size_t i = 0; i < queues.count; i++)
        queues.empty_ns = later(queues.empty_ns, queues.lanes[i].empty_ns);
}

struct kt_lead kt_queues_wait(const struct kt_entry *wait)
{
    uint64_t began_ns = wait->at_ns - (uint64_t)wait->span_ns;
    struct lane *awaited = NULL;
    struct kt_lead lead = {0};

    for (struct lane *lane = queues.lanes; lane < queues.lanes + queues.count; lane++) {
        if (!lane->unwaited || lane->device != wait->device ||
            (wait->lane && lane->id != wait->lane))
            continue;
        if (!awaited || lane->empty_ns > awaited->empty_ns)
            awaited = lane;
        /* What another thread launched during the wait may still be running. */
        if (!(wait->flags & KT_ENTRY_DRAINED) || lane->launched_ns > began_ns + KT_WAKING_NS)
            continue;
        if (lane->empty_ns > wait->at_ns)
            lane->empty_ns = later(wait->at_ns, lane->launched_ns);
        lane->unwaited = lane->probe.awaited = false;
    }
    if (awaited && kt_wait_blocked(wait)) {
        awaited->empty_ns = later(awaited->empty_ns, wait->at_ns - KT_WAKING_NS);
        lead = awaited->lead;
        awaited->lead = (struct kt_lead){0};
    }
    find_last_to_end();
    return lead;
}

void kt_queues_reading(const struct kt_entry *reading)
{
    for (struct lane *lane = queues.lanes; lane < queues.lanes + queues.count; lane++) {
        if (!lane->probe.awaited || lane->probe.serial != reading->serial)
            continue;
        /* A timed kernel can start a little before its launch is written down. The time until then
         * was booked as idle, so the kernel must keep its length after it. */
        uint64_t ended_ns = reading->ended_ns;
        if (ended_ns + KT_WAKING_NS > lane->probe.unqueued_end_ns)
            ended_ns = later(ended_ns, lane->probe.unqueued_end_ns);
        uint64_t soonest_ns = ended_ns + lane->probe.work_since_ns;
        lane->empty_ns =
            later(soonest_ns, lane->probe.busy_since ? lane->launched_ns : lane->empty_ns);
        lane->probe.awaited = false;
        find_last_to_end();
    }
}

void kt_queues_reset(void)
{
    memset(&queues, 0, sizeof queues);
}
