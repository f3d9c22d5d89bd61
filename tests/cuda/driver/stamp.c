/* The profiler's kernels. ktrace_stamp(p) stores the device's clock at p. ktrace_gate(p, end) first
 * polls the state at p + 16, and puts the last one that it read in the lowest two bits. trigger.c
 * has what they do before the kernel ahead of them has ended. */
#include "driver/operation.h"

#include <string.h>

enum { STATE_OFFSET = 16, OVERLAPS_OFFSET = 20, SETTLING_NS = 1200 };

/* A real device counts from 1970. */
static const uint64_t epoch_ns = 1798367529000000000;

struct store {
    uint64_t when_ns, value;
    uint64_t *word;
};

/* In the order of time. */
static LIST(struct store) stores;
static size_t published;

bool gate_is_held(struct operation *gate)
{
    const uint32_t *word = effect_reach(gate, gate->work.stamp + STATE_OFFSET, sizeof *word);
    uint32_t state = word ? __atomic_load_n(word, __ATOMIC_ACQUIRE) : GATE_OPEN;
    if (state > GATE_VACANT)
        misuse("a gate's state is %u", state);
    if (state != gate->state)
        gate->state_ns = later(gate->start_ns, engine_now_ns());
    gate->state = state;
    return state != GATE_OPEN;
}

void stamp_store(const struct operation *operation)
{
    struct store store = {operation->start_ns, epoch_ns + operation->start_ns + operation->state,
                          effect_reach(operation, operation->work.stamp, sizeof(uint64_t))};
    if (!store.word || operation->work.stamp % sizeof(uint64_t))
        misuse("the device cannot write a stamp at %#llx", operation->work.stamp);
    APPEND(stores, store);
    size_t place = stores.count - 1;
    for (; place > published && stores.items[place - 1].when_ns > store.when_ns; place--)
        stores.items[place] = stores.items[place - 1];
    stores.items[place] = store;
    clock_wake_device();
}

static uint32_t settling_ns(void)
{
    return settings.capability >= 90 ? SETTLING_NS : 0;
}

static bool is_overlapping(const struct operation *gate)
{
    const uint32_t *overlaps =
        effect_reach(gate, gate->work.stamp + OVERLAPS_OFFSET, sizeof *overlaps);
    return overlaps && __atomic_load_n(overlaps, __ATOMIC_RELAXED);
}

uint64_t gate_release_ns(const struct operation *held)
{
    bool settles = held->work.step == STEP_GATE && held->state == GATE_OPEN && is_overlapping(held);
    return settles ? settling_ns() : 0;
}

/* It stamps and triggers at once, or leaves both until the kernel before it has ended. */
void gate_pass(const struct operation *gate)
{
    if (gate->state == GATE_VACANT || is_overlapping(gate)) {
        stamp_store(gate);
        return;
    }
    gate->body->work.step = STEP_STAMP;
    gate->body->work.latency_ns = settling_ns();
    gate->body->state = gate->state;
    operation_follow(gate->trigger, gate->body);
}

void stamps_publish(uint64_t until_ns)
{
    for (; published < stores.count && stores.items[published].when_ns <= until_ns; published++)
        __atomic_store_n(stores.items[published].word, stores.items[published].value,
                         __ATOMIC_RELEASE);
    if (published && 2 * published >= stores.count) {
        stores.count -= published;
        memmove(stores.items, stores.items + published, stores.count * sizeof *stores.items);
        published = 0;
    }
}

void stamps_overwrite(const void *memory, size_t bytes)
{
    size_t kept = published;

    for (size_t i = published; i < stores.count; i++) {
        struct store store = stores.items[i];
        if ((uintptr_t)(store.word + 1) > (uintptr_t)memory &&
            (uintptr_t)store.word < (uintptr_t)memory + bytes)
            __atomic_store_n(store.word, store.value, __ATOMIC_RELEASE);
        else
            stores.items[kept++] = store;
    }
    stores.count = kept;
}

bool stamps_are_pending(void)
{
    return published < stores.count;
}
