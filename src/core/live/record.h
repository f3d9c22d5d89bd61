/* How a backend reports calls and readings. Any thread. For each launch:
 *
 *     if (!kt_recording()) just launch;
 *     shape = kt_shape_get(kernel, &dims);
 *     weight = kt_budget_draw(kt_shape_sampler(shape), cost_ns);
 *     launch, with timers if weight > 0; if the driver took it:
 *     ticket = kt_record_calls(kt_cell_get(shape, site), 1);
 *     kt_record_submission(...), in host.h;
 *     if weight > 0, later: kt_record_reading(ticket, ...) or kt_record_lost(ticket);
 *
 * A call that is only counted takes no lock and allocates nothing after its thread's first. */
#pragma once

#include "core/live/focus.h"
#include "core/live/host.h"
#include "core/live/kernels.h"
#include "core/live/timeline/lanes.h"
#include "core/sampling/budget.h"

/* Ties a reading to its call. One from before a reset is ignored. Plain data: drop it freely. */
struct kt_ticket {
    struct kt_cell *cell;
    uint32_t epoch, frame;
    uint64_t expected_ns; /* What its frame was charged for the call, until the reading comes. */
    uint32_t origin;      /* The backend sets it, for a call that is to have a reading. */
};

struct kt_reading {
    double duration_ns; /* Less the timer's offset; below 0 counts as 0, and years are lost. */
    double weight;      /* From kt_budget_draw(). */
    double launch_ns;   /* Host time inside the launch call; 0 when not measured. */
    uint64_t start_ns;  /* On kt_now_ns()'s clock; 0 when unknown. */
    uint64_t lane, lane_owner; /* As in struct kt_lane_key. */
    uint64_t batch; /* The same in readings that were drawn together, as a graph's; else 0. */
    /* It holds one-off work, such as loading code, so it says nothing about other calls. */
    bool warm_up;
    bool may_compile; /* A warm-up in which this driver compiles the shader. */
};

struct kt_ticket kt_record_calls(struct kt_cell *cell, uint64_t calls);

/* The same for calls within a graph, whose order says nothing about the program's steps. */
struct kt_ticket kt_record_graph_calls(struct kt_cell *cell, uint64_t calls);

/* Adds the bytes or the draws of an operation's calls. Takes no lock. */
void kt_record_amount(struct kt_ticket ticket, uint64_t amount);

void kt_record_reading(struct kt_ticket ticket, const struct kt_reading *reading);

/* The call was drawn but has no reading. The backend says why in a note. */
void kt_record_lost(struct kt_ticket ticket);

/* Adds work that the program declared. The cell's site has a level. */
void kt_record_work(struct kt_ticket ticket, const struct kt_work *work);

/* A command buffer was timed whole, and this much of it is in no row. That is negative where its
 * commands beat their means. `epoch` is kt_epoch at its submit. */
void kt_record_unexplained(uint32_t epoch, double ns, double weight);

/* Ends a frame: the calls counted since the last one belong to it. */
void kt_record_frame(void);
