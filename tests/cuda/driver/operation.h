/* What the parts of the engine share: engine.c orders operations, effect.c and stamp.c carry them
 * out, and clock.c lets time pass. */
#pragma once

#include "driver/engine.h"

#define NEVER UINT64_MAX

struct operation {
    struct work work;
    CUcontext context;
    const struct obstacle *obstacle; /* Of the thread that submitted it. */
    unsigned references, awaited;
    bool ran, gave_up;
    atomic_bool returned;             /* Of a host function. */
    uint32_t state;                   /* The last that a gate read, */
    uint64_t state_ns;                /* and since when. */
    struct operation *body, *trigger; /* Of a gate, which decides what they do. */
    uint64_t start_ns, end_ns;
    LIST(struct operation *) followers;
    struct operation *next; /* In the list of the ready, or of the held. */
};

static inline uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The operations that have started and wait for something, linked by `next`. */
struct operation *engine_held(void);
/* A held operation stops waiting at this time. */
void engine_give_up(struct operation *operation, uint64_t when_ns);
/* Whether the host could be watching memory for work that has not run yet. */
bool engine_is_watched(void);

/* NULL for address 0, and for a bad address, which is a fault. */
void *effect_reach(const struct operation *operation, CUdeviceptr address, size_t bytes);
void effect_begin(struct operation *operation);
bool effect_is_held(struct operation *operation);
/* Returns how long it took. */
uint64_t effect_finish(struct operation *operation);
bool effect_is_seen_by_host(const struct work *work);

enum { GATE_SHUT, GATE_QUEUED, GATE_OPEN, GATE_VACANT };
enum { GATE_SHUT_LIMIT_NS = 1000000, GATE_QUEUED_LIMIT_NS = 50000, GATE_VACANT_LIMIT_NS = 100000 };

bool gate_is_held(struct operation *gate);
/* How long after it is let go a held operation goes on: 0 for any but an overlapping launch's gate.
 */
uint64_t gate_release_ns(const struct operation *held);
void gate_pass(const struct operation *gate);
/* The store of a stamp or a gate, which stays unseen until it is published. */
void stamp_store(const struct operation *operation);
void stamps_publish(uint64_t until_ns);
/* Before a write that takes effect at once, which an earlier stamp must not land on. */
void stamps_overwrite(const void *memory, size_t bytes);
bool stamps_are_pending(void);

/* Tells the clock of new work, and keeps the device going while the host makes no call. */
void clock_note_submission(void);
void clock_wake_device(void);
/* It takes no signals, and nobody joins it. */
void start_driver_thread(void *(*run)(void *), void *argument);
