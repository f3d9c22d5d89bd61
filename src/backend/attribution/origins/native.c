#include "backend/attribution/origins/native.h"

#include "backend/attribution/origins/memo.h"
#include "backend/attribution/origins/table.h"
#include "backend/attribution/stacks.h"
#include "base/hash.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <execinfo.h>
#include <stdlib.h>

/* Through cuDNN and autocast, a backward node is some 40 frames up. */
enum { DEPTH = 80, DEPTH_OF_A_CALLER = 32 };

static struct kt_table stacks = KT_TABLE(KT_MAX_NATIVE_STACKS);
static _Atomic uint32_t last_loaded;

static const char *const cudas_libraries[] = {"libcu", "libnv", "libnccl", "libnpp"};
static const char *const cudas_functions[] = {"__cuda", "libcudart", "__device_stub",
                                              "__wrapper__device_stub"};

static KT_RARE uint32_t add_stack(void *const *returns, size_t count, bool only_torch)
{
    const struct kt_symbolizer *symbolizer = kt_stacks_symbolizer();
    union {
        struct kt_native_stack stack;
        char room[sizeof(struct kt_native_stack) + DEPTH * sizeof(uint64_t)];
    } made = {0};
    uint64_t *places = made.stack.places;

    count = symbolizer->places_of_calls(returns, count, places, DEPTH);
    for (size_t i = 0; i < count; i++)
        if (!only_torch || kt_starts_with(symbolizer->object(places[i]), "libtorch_cpu"))
            places[made.stack.count++] = places[i];
    size_t bytes = sizeof made.stack + made.stack.count * sizeof *places;
    return kt_table_intern(&stacks, kt_hash(&made, bytes, 0), &made, bytes);
}

uint32_t kt_native_stack_here(bool only_torch)
{
    void *returns[DEPTH];
    if (!kt_stacks_symbolizer())
        return 0;

    size_t count = (size_t)backtrace(returns, only_torch ? DEPTH : DEPTH_OF_A_CALLER);
    uint64_t key = kt_hash(returns, count * sizeof *returns, only_torch);
    uint32_t number = kt_memo_get(key);
    if (!number && (number = add_stack(returns, count, only_torch)))
        kt_memo_put(key, number);
    return number;
}

const struct kt_native_stack *kt_native_stack_at(uint32_t number)
{
    static const struct kt_native_stack empty;
    return number ? stacks.items[number] : &empty;
}

void kt_native_stacks_load(void)
{
    uint32_t first = last_loaded + 1, last = stacks.last;
    size_t count = 0;

    for (uint32_t number = first; number <= last; number++)
        count += kt_native_stack_at(number)->count;
    uint64_t *places = count ? calloc(count, sizeof *places) : NULL, *next = places;
    if (!places)
        return;
    for (uint32_t number = first; number <= last; number++) {
        const struct kt_native_stack *stack = kt_native_stack_at(number);
        next = mempcpy(next, stack->places, stack->count * sizeof *places);
    }
    const char *problem = kt_stacks_symbolizer()->load(places, count);
    free(places);
    last_loaded = last;
    if (problem)
        kt_note_lasting("no-libelf", problem);
}

char *kt_native_name(uint64_t place)
{
    return kt_stacks_symbolizer()->name(place);
}

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (kt_starts_with(text, starts[i]))
            return true;
    return false;
}

/* The runtime may be linked into the program, and then only its functions' names tell it. */
static bool is_cudas(uint64_t place, const char *name)
{
    const char *api = strstr(name, "cuda");
    return (api && api[4] >= 'A' && api[4] <= 'Z' && (api == name || api[-1] == ' ')) ||
           starts_with_any(name, cudas_functions, KT_LENGTH(cudas_functions)) ||
           starts_with_any(kt_stacks_symbolizer()->object(place), cudas_libraries,
                           KT_LENGTH(cudas_libraries));
}

char *kt_native_caller(uint32_t number)
{
    const struct kt_native_stack *stack = kt_native_stack_at(number);
    size_t caller = 0;

    kt_native_stacks_load();
    for (size_t i = 0; i + 1 < stack->count; i++) {
        char *name = kt_native_name(stack->places[i]),
             *outer = kt_native_name(stack->places[i + 1]);
        /* nvcc wraps a kernel's stub in a host function with the kernel's name. */
        if (name && outer && is_cudas(stack->places[i], name))
            caller =
                i + 1 + (strstr(name, "_stub_") && strstr(name, outer) && i + 2 < stack->count);
        free(name);
        free(outer);
    }
    return stack->count ? kt_native_name(stack->places[caller]) : NULL;
}
