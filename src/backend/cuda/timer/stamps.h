/* The kernels that ktrace times with, and the host memory that they write the GPU's clock to.
 *
 * Streams share hardware queues, and a timing event or a plain kernel holds up its queue until the
 * kernel before it has ended. A programmatic dependent launch does not, so stamps are launched as
 * such where the GPU has them. Reading a stamp takes no call into the driver. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

/* On an idle stream, a start stamp would also measure the host's launch call. So it is a gate: it
 * polls its state before it reads the clock. Some launches wait for the device, so in each state it
 * gives up after a time. */
enum kt_gate_state {
    KT_GATE_SHUT,
    KT_GATE_AJAR, /* The launch is queued, but not its end stamp. */
    KT_GATE_OPEN,
    KT_GATE_VACANT, /* It was queued ahead, for a launch that may never come. */
    KT_GATE_STATE_BITS = 3,
};
#define KT_GATE_SHUT_NS 1000000
#define KT_GATE_AJAR_NS 50000
#define KT_GATE_VACANT_NS 100000
/* How far ahead a programmatic gate dates the start, so that its write is over by then. */
#define KT_GATE_SETTLING_NS 1200

/* The GPU writes the two stamps, which are 0 until then. */
struct kt_stamp_pair {
    _Alignas(32) _Atomic uint64_t start; /* Its low bits are the last state that the gate read. */
    _Atomic uint64_t end;
    _Atomic uint32_t gate_state;
    /* The launch is a programmatic one, so its gate does not wait for the kernel before it. */
    _Atomic uint32_t overlaps;
};

/* A hardware queue takes 1,021 commands before the host blocks, and a pair is two of them. */
enum { KT_STAMP_PAIRS = 150, KT_GRAPH_STAMPS = 16384, KT_MARK_WORDS = 2048 };

struct kt_stamp_memory {
    struct kt_stamp_pair pairs[KT_STAMP_PAIRS];
    _Atomic uint64_t for_graphs[KT_GRAPH_STAMPS];
    _Atomic uint64_t marks[KT_MARK_WORDS];
};

struct kt_stamps {
    struct kt_stamp_memory *memory; /* ktrace's own, so it can be read after its context ends. */
    CUdeviceptr device_memory;
    CUfunction gate, stamp;
    /* For a programmatic edge in a graph: the end of the kernel before it, and in the next word the
     * earlier time at which the kernel after it may start. */
    CUfunction double_stamp;
    bool programmatic; /* The GPU has programmatic dependent launches. */
    int priority;
    _Atomic int64_t host_minus_gpu_ns;
};

/* With the context current and idle, since this waits for the device. False when it failed. */
bool kt_stamps_load(struct kt_stamps *stamps, CUdevice device);

/* The device's address of a place in `memory`. */
CUdeviceptr kt_stamps_address(const struct kt_stamps *stamps, const volatile void *place);

void kt_stamps_set_gate(struct kt_stamp_pair *pair, enum kt_gate_state state, bool overlaps);

/* These queue one kernel, and return false if the driver refused. A gate needs its state set, and
 * clears the pair's stamps. It is also the end stamp of `ended`, unless that is NULL. */
bool kt_stamps_queue_gate(const struct kt_stamps *stamps, CUstream stream,
                          struct kt_stamp_pair *pair, const struct kt_stamp_pair *ended);
bool kt_stamps_queue_stamp(const struct kt_stamps *stamps, CUstream stream, _Atomic uint64_t *place,
                           bool programmatic);

/* A start stamp on the host's clock. The work began after not_before_ns, and has ended by now. */
uint64_t kt_stamps_host_ns(struct kt_stamps *stamps, uint64_t start, uint64_t end,
                           uint64_t not_before_ns);
