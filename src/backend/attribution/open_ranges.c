#include "backend/attribution/open_ranges.h"

#include "core/live/focus.h"
#include "core/live/scopes.h"
#include "core/model/notes.h"

#include <stdlib.h>

enum { FIRST_ROOM = 8 };

_Atomic uint32_t kt_range_period = 1;

/* Host time goes with entries: a range that was not counted in its scope has none. */
static void book(struct kt_range *range)
{
    if (range->counted_in == kt_range_period && range->scope != range->parent)
        range->booked_ns = kt_scope_add_host_time(range->scope, range->booked_ns);
}

/* NULL with no memory. */
static struct kt_range *next_slot(struct kt_open_ranges *open)
{
    if (open->count == open->room) {
        uint32_t room = open->room ? 2 * open->room : FIRST_ROOM;
        struct kt_range *ranges = reallocarray(open->ranges, room, sizeof *ranges);
        if (!ranges)
            return NULL;
        memset(ranges + open->room, 0, (room - open->room) * sizeof *ranges);
        open->ranges = ranges;
        open->room = room;
    }

    struct kt_range *slot = &open->ranges[open->count];
    if (!slot->name)
        slot->name = malloc(sizeof *slot->name);
    return slot->name ? slot : NULL;
}

static void remove_at(struct kt_open_ranges *open, uint32_t index)
{
    struct kt_range *range = &open->ranges[index];
    struct kt_range_name *spare = range->name;

    book(range);
    open->pushes -= !range->id;
    open->count--;
    memmove(range, range + 1, (open->count - index) * sizeof *range);
    open->ranges[open->count].name = spare;
    if (open->placed > index)
        open->placed = index;
}

/* The latest ranges tag the launches, and a program may never end the earliest. */
static void forget_earliest_start(struct kt_open_ranges *open)
{
    uint32_t index = 0;
    while (!open->ranges[index].id)
        index++;
    remove_at(open, index);
    kt_note("open-range-limit", "A thread had more than 4,096 started ranges open. The earliest "
                                "count as ended.");
}

void kt_open_ranges_add(struct kt_open_ranges *open, uint64_t domain, uint64_t id, const char *name)
{
    if (!id && (open->pushes == KT_MAX_SCOPE_DEPTH || open->pushes_left_out)) {
        open->pushes_left_out++;
        kt_note("scope-depth-limit", "Scopes nested deeper than 64 count as their parent.");
        return;
    }
    if (id && open->count - open->pushes == KT_MAX_STARTED_RANGES)
        forget_earliest_start(open);

    struct kt_range *range = next_slot(open);
    if (!range) {
        open->pushes_left_out += !id;
        kt_note_no_memory();
        return;
    }
    *range =
        (struct kt_range){domain, id, range->name, ++open->openings, .booked_ns = kt_recorded_ns()};
    kt_range_name_set(range->name, name);
    open->pushes += !id;
    open->count++;
}

void kt_open_ranges_remove(struct kt_open_ranges *open, uint64_t domain, uint64_t id)
{
    if (!id && open->pushes_left_out) {
        open->pushes_left_out--;
        return;
    }
    for (uint32_t index = open->count; index--;) {
        if (open->ranges[index].id == id && (id || open->ranges[index].domain == domain)) {
            remove_at(open, index);
            return;
        }
    }
}

void kt_open_ranges_book(struct kt_open_ranges *open)
{
    for (uint32_t index = 0; index < open->count; index++)
        book(&open->ranges[index]);
}

void kt_open_ranges_clear(struct kt_open_ranges *open)
{
    open->count = open->pushes = open->placed = 0;
    open->pushes_left_out = 0;
}

static uint32_t parent_of(const struct kt_open_ranges *open, const struct kt_range *range)
{
    if (range == open->ranges)
        return open->root;
    return range->id && range[-1].id ? range[-1].parent : range[-1].scope;
}

void kt_open_ranges_place(struct kt_open_ranges *open, uint32_t root, uint32_t period)
{
    if (root != open->root || period != open->period)
        open->placed = 0;
    open->root = root;
    open->period = period;

    for (; open->placed < open->count; open->placed++) {
        struct kt_range *range = &open->ranges[open->placed];
        uint32_t parent = parent_of(open, range);
        if (!range->scope || parent != range->parent) {
            book(range);
            range->parent = parent;
            range->scope = kt_scope_get(parent, range->name->text);
            range->counted_in = 0;
        }
        if (period && range->counted_in != period) {
            range->counted_in = period;
            if (range->scope != parent)
                kt_scope_enter(range->scope);
        }
    }
}
