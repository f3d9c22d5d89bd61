/* The timeline's lanes. Each stream, queue or thread has one to itself while it lives, and so has
 * each branch of a graph. Once a device's are all taken, those whose owner has ended are reused. */
#pragma once

#include "base/base.h"

/* What a reading ran in. */
struct kt_lane_key {
    uint64_t id;    /* Any value that tells it from its owner's other lanes. */
    uint64_t owner; /* What it ends with: a CUDA stream, a VkDevice or a thread. */
};

static inline bool kt_same_lane(struct kt_lane_key a, struct kt_lane_key b)
{
    return a.id == b.id && a.owner == b.owner;
}

/* An owner's life. Any thread. Its readings may still come after its end. */
void kt_lane_owner_began(uint32_t device, uint64_t owner);
void kt_lane_owner_ended(uint32_t device, uint64_t owner);

/* These need the core lock. The number is that of a reading that ran between the two times. */
uint32_t kt_lane_number(uint32_t device, struct kt_lane_key lane, uint64_t start_ns,
                        uint64_t end_ns);
void kt_lanes_reset(uint32_t device);
