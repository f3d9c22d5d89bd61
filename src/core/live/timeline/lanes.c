#include "core/live/timeline/lanes.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "core/model/options.h"

static struct device {
    struct slot {
        struct kt_lane_key lane;
        uint64_t busy_until_ns;
    } slots[KT_MAX_LANES];
    uint32_t count;
} devices[KT_MAX_DEVICES];

/* A set: only its keys matter. */
static struct kt_map living_owners;

static uint64_t key_of(uint32_t device, uint64_t owner)
{
    return kt_hash(&owner, sizeof owner, device);
}

void kt_lane_owner_began(uint32_t device, uint64_t owner)
{
    if (kt_settings()->timeline_events &&
        !kt_map_put(&living_owners, key_of(device, owner), &living_owners))
        kt_note_no_memory();
}

void kt_lane_owner_ended(uint32_t device, uint64_t owner)
{
    if (kt_settings()->timeline_events)
        kt_map_remove(&living_owners, key_of(device, owner));
}

/* The one that has been idle for longest, whose late readings are the likeliest to be in. */
static struct slot *abandoned_slot(uint32_t device, uint64_t idle_by_ns)
{
    struct slot *slots = devices[device].slots, *best = NULL;

    for (struct slot *slot = slots; slot < slots + KT_MAX_LANES; slot++)
        if (slot->busy_until_ns <= (best ? best->busy_until_ns : idle_by_ns) &&
            !kt_map_get(&living_owners, key_of(device, slot->lane.owner)))
            best = slot;
    return best;
}

static struct slot *slot_for(uint32_t device, struct kt_lane_key lane, uint64_t start_ns)
{
    struct slot *slots = devices[device].slots;
    uint32_t *count = &devices[device].count;

    for (uint32_t i = 0; i < *count; i++)
        if (kt_same_lane(slots[i].lane, lane))
            return &slots[i];

    struct slot *slot =
        *count < KT_MAX_LANES ? &slots[(*count)++] : abandoned_slot(device, start_ns);
    if (slot) {
        *slot = (struct slot){lane};
        return slot;
    }
    kt_note("lane-limit", "More than 256 streams, queues or threads of one device were in use at "
                          "once. The rest share the last lane of the timeline.");
    return &slots[KT_MAX_LANES - 1];
}

uint32_t kt_lane_number(uint32_t device, struct kt_lane_key lane, uint64_t start_ns,
                        uint64_t end_ns)
{
    struct slot *slot = slot_for(device, lane, start_ns);
    if (end_ns > slot->busy_until_ns)
        slot->busy_until_ns = end_ns;
    return (uint32_t)(slot - devices[device].slots);
}

void kt_lanes_reset(uint32_t device)
{
    devices[device].count = 0;
}
