/* The ranges that one thread has open, in order of opening, and their scopes. The caller locks.
 *
 * A pushed range is inside the range before it. A started range is inside the last pushed range
 * before it, so ranges that overlap, such as requests in flight, are siblings. */
#pragma once

#include "base/base.h"
#include "core/model/bounds.h"

#include <string.h>

/* One byte past the limit, so that core sees that a name is too long. */
struct kt_range_name {
    char text[KT_MAX_SCOPE_NAME_BYTES + 2];
};

static inline void kt_range_name_set(struct kt_range_name *name, const char *text)
{
    size_t bytes = strnlen(text, sizeof name->text - 1);
    memcpy(name->text, text, bytes);
    name->text[bytes] = '\0';
}

struct kt_range {
    uint64_t domain;
    uint64_t id; /* 0 for one that was pushed. */
    struct kt_range_name *name;
    uint32_t opening;       /* Tells it from the thread's other ranges. */
    uint32_t parent, scope; /* As last placed; the scope is 0 before that. */
    uint32_t counted_in;    /* The period in which it was counted in that scope; 0 for none. */
    uint64_t booked_ns;     /* Its host time is booked up to this time of kt_recorded_ns(). */
};

/* Goes up at each reset, and is never 0. */
extern _Atomic uint32_t kt_range_period;

/* All zero has none open. */
struct kt_open_ranges {
    struct kt_range *ranges; /* Those past `count` keep their name's memory for the next. */
    uint32_t count, room, pushes, openings;
    uint64_t pushes_left_out; /* Open, but past the depth limit or with no memory. */
    /* The first `placed` ranges are placed under this root, and counted in this period. */
    uint32_t placed, root, period;
};

/* Copies the name, and makes no scope. */
void kt_open_ranges_add(struct kt_open_ranges *open, uint64_t domain, uint64_t id,
                        const char *name);

/* Closes the range with this id, or with id 0 the latest push in the domain. */
void kt_open_ranges_remove(struct kt_open_ranges *open, uint64_t domain, uint64_t id);

/* Books the host time that they have had so far, which is otherwise done as each one closes. */
void kt_open_ranges_book(struct kt_open_ranges *open);

void kt_open_ranges_clear(struct kt_open_ranges *open);

/* Finds the scope of each range that is new or has a new parent. Unless the period is 0, it counts
 * an entry for each range that has none in its scope in this period. */
void kt_open_ranges_place(struct kt_open_ranges *open, uint32_t root, uint32_t period);
