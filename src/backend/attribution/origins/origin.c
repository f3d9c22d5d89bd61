#include "backend/attribution/origins/origin.h"

#include "backend/attribution/origins/describe.h"
#include "backend/attribution/origins/memo.h"
#include "backend/attribution/origins/native.h"
#include "backend/attribution/origins/python/stacks.h"
#include "backend/attribution/origins/registry.h"
#include "backend/attribution/ranges.h"
#include "base/hash.h"
#include "core/live/origins/shares.h"
#include "core/live/origins/where.h"
#include "core/live/session.h"

static KT_RARE void start_describing(void)
{
    static struct kt_source source = {.describe = kt_origins_describe};
    static atomic_flag has_started = ATOMIC_FLAG_INIT;

    if (atomic_flag_test_and_set(&has_started))
        return;
    kt_session_add_source(&source);
    kt_shares_wanted = true;
}

static const struct kt_python *python_of_process(void)
{
    const struct kt_python *python = kt_python();
    if (python && !kt_shares_wanted)
        start_describing();
    return python;
}

static struct kt_live_origin python_here(void)
{
    const struct kt_python *python = python_of_process();
    bool is_in_backward = false;
    uint32_t stack = python ? kt_python_stack_here(python, &is_in_backward) : 0;

    return (struct kt_live_origin){.python = stack, .is_in_backward = is_in_backward};
}

static bool has_line(struct kt_live_origin origin)
{
    return kt_python_call_at(origin.python)->line;
}

static uint32_t number_of(struct kt_live_origin origin)
{
    if (has_line(origin) && !kt_python_call_at(origin.python)->line->file->holds_a_line)
        kt_python_call_at(origin.python)->line->file->holds_a_line = true;
    return kt_origin_number(origin);
}

/* Unwinding costs several launches. One kernel, launched from one Python stack with the native
 * stack at one depth, is taken to have one caller. A fault's suspect must be certain, though. */
static uint32_t native_stack_of(uintptr_t kernel, struct kt_live_origin origin)
{
    uint64_t parts[] = {kernel, origin.python, (uintptr_t)__builtin_frame_address(0)};
    uint64_t key = kt_hash(parts, sizeof parts, 0);
    uint32_t native = kt_memo_get(key);

    if (!origin.python && kt_settings()->mark)
        return kt_native_stack_here(false);
    if (!native && (native = kt_native_stack_here(origin.python)))
        kt_memo_put(key, native);
    return native;
}

static uint32_t origin_of_kernel(uintptr_t kernel, uintptr_t after_history)
{
    KT_KEEP_ERRNO;
    struct kt_live_origin origin = python_here();

    if (!has_line(origin))
        origin.scope = kt_ranges_scope();
    /* Where Python does not launch it, only the launches before it tell a kernel's callers apart.
     */
    if (!origin.scope || kt_shares_wanted)
        origin.native = native_stack_of(
            origin.python && !origin.is_in_backward ? kernel : after_history, origin);
    return number_of(origin);
}

uint32_t kt_origin_of_launch(struct kt_shape *shape)
{
    uint32_t origin = origin_of_kernel((uintptr_t)shape->family, (uintptr_t)shape);

    atomic_store_explicit(&shape->was_located, true, memory_order_relaxed);
    if (origin)
        atomic_store_explicit(&shape->last_origin, origin, memory_order_release);
    return origin;
}

uint32_t kt_origin_of_capture(uint64_t launch, uint64_t history)
{
    KT_KEEP_ERRNO;
    return kt_python() ? origin_of_kernel(launch, kt_hash(&history, sizeof history, launch)) : 0;
}

uint32_t kt_origin_of_submit(void)
{
    KT_KEEP_ERRNO;
    if (!kt_python())
        return 0;

    uint64_t began_ns = kt_now_ns();
    uint32_t origin = number_of(python_here());
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
    return origin;
}

uint32_t kt_origin_here(void)
{
    KT_KEEP_ERRNO;
    struct kt_live_origin origin = python_here();

    if (!has_line(origin) && !(origin.scope = kt_ranges_peek()))
        origin.native = kt_native_stack_here(false);
    return number_of(origin);
}

struct kt_origin_thread kt_origin_this_thread(void)
{
    KT_KEEP_ERRNO;
    const struct kt_python *python = python_of_process();
    return (struct kt_origin_thread){python ? python->this_thread() : 0};
}

uint32_t kt_origin_of_thread(struct kt_origin_thread thread)
{
    KT_KEEP_ERRNO;
    struct kt_live_origin origin = {thread.python ? kt_python_stack_of(kt_python(), thread.python)
                                                  : 0};
    return has_line(origin) ? number_of(origin) : 0;
}

__attribute__((constructor)) static void name_origins(void)
{
    kt_origins_named_by(kt_origin_describe_place);
}
