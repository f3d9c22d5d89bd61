/* A gate holds a stream shut until a launch and both its events are queued, so that the events
 * measure the kernel and not the launch call. Some launches wait for the device, and would wait
 * forever behind a shut gate, so a watchdog thread opens any that stays shut for 2 ms. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

enum { KT_GATES = 64 };

struct kt_gate {
    /* The GPU reads `opened`. It only grows, so a wait that is queued behind other work passes. */
    _Alignas(64) _Atomic uint32_t opened;
    _Atomic uint32_t shut;
    _Atomic uint64_t shut_at_ns;
    atomic_bool taken;
};

/* A context's gates. All zero is none. Never freed, since the watchdog may be looking at them. */
struct kt_gates {
    struct kt_gates *next;
    struct kt_gate *page;
    CUdeviceptr device_page;
    atomic_bool usable;
    _Atomic uint64_t resume_at_ns, back_off_ns;
    atomic_uint smooth_launches;
};

/* With the context current, and again whenever the gates pass to another context. */
void kt_gates_prepare(struct kt_gates *gates);

/* Any thread. NULL when the launch must go without: a note then says why. */
struct kt_gate *kt_gate_shut(struct kt_gates *gates, CUstream stream, uint64_t now_ns);

/* Call it before taking any lock. False when the watchdog had to open the gate. */
bool kt_gate_open(struct kt_gates *gates, struct kt_gate *gate);

/* After a stall, goes without gates for a while: twice as long as after the last one. */
void kt_gates_back_off(struct kt_gates *gates, uint64_t now_ns);

/* For a forked child, which has no watchdog, and may not have the pages. */
void kt_gates_forget(void);
