/* One thing that a thread did, as the journal holds it. */
#pragma once

#include "base/base.h"

struct kt_shape;

enum kt_entry_kind {
    KT_ENTRY_CALLS,   /* Of a shape. The last ones of a launch carry its time and its lane. */
    KT_ENTRY_WAIT,    /* The thread waited for the GPU. */
    KT_ENTRY_DRIVER,  /* It was inside a slow call to the driver. */
    KT_ENTRY_READING, /* A timed launch is known to have ended. */
    KT_ENTRY_FRAME,   /* A frame ended. */
    KT_ENTRY_SCOPE,   /* A scope that marks steps was entered. */
    KT_ENTRY_PAUSE,   /* Recording was paused. */
};

enum kt_entry_flag {
    KT_ENTRY_IN_GRAPH = 1 << 0, /* The calls are a graph's, and their order means nothing. */
    KT_ENTRY_LAUNCH = 1 << 1,   /* With these calls, the thread handed its work to the GPU. */
    KT_ENTRY_TIMED = 1 << 2,    /* A reading may follow. */
    KT_ENTRY_WATCHED = 1 << 3,  /* The program's own timers were running. */
    KT_ENTRY_DRAINED = 1 << 4,  /* The wait left its lane empty. */
    KT_ENTRY_CHOSEN = 1 << 5,   /* KTRACE_STEP names the scope. */
    KT_ENTRY_PREPARED = 1 << 6, /* The launch's cost came before it, so a busy GPU hid none. */
};

struct kt_entry {
    uint64_t at_ns; /* When it ended; 0 for calls that a later entry launches. */
    union {
        struct kt_shape *shape;
        const char *call;  /* The driver's function. */
        uint64_t ended_ns; /* Of a reading. */
        uint64_t series;   /* The same for scopes that differ only in their number. */
    };
    union {
        uint32_t calls;
        float span_ns;   /* How long a wait or a call to the driver took. */
        uint32_t serial; /* That of the entry which a reading is for. */
        uint32_t scope;
    };
    uint32_t origin; /* Where a wait, a driver's call or the pause before a launch was; or 0. */
    uint16_t lane;   /* A hash. A wait with 0 is for the whole device. */
    uint16_t launches;
    uint8_t device, kind, flags;
};

/* A host that does nothing with the GPU for this long is busy with something else. */
#define KT_LONG_PAUSE_NS (200 * KT_MICROSECOND)
/* A wait returns up to this long after the work has ended. */
#define KT_WAKING_NS (15 * KT_MICROSECOND)

static inline bool kt_wait_blocked(const struct kt_entry *wait)
{
    return wait->span_ns > (float)(2 * KT_WAKING_NS);
}

/* A long pause goes on through a wait that finds nothing to wait for. */
static inline bool kt_wait_ends_pause(const struct kt_entry *wait, uint64_t pause_began_ns)
{
    return kt_wait_blocked(wait) || wait->at_ns < pause_began_ns + KT_LONG_PAUSE_NS;
}
