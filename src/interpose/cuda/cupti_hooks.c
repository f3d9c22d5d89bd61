/* Tells the timers when another profiler records kernels. These calls are rare, and a process may
 * hold two versions of CUPTI, so each call looks its own target up. */
#include "interpose/cuda/cupti_hooks.h"

#include "backend/cuda/timer/stopwatch.h"
#include "interpose/lookup.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

enum { CUPTI_SUCCESS = 0, CUPTI_ERROR_NOT_INITIALIZED = 15 };

#define CUPTI_FUNCTIONS(X)                                                                     \
    X(cuptiActivityEnable, (int kind), (kind), kt_stopwatch_cupti_switched(kind, true))        \
    X(cuptiActivityEnableAndDump, (int kind), (kind), kt_stopwatch_cupti_switched(kind, true)) \
    X(cuptiActivityDisable, (int kind), (kind), kt_stopwatch_cupti_switched(kind, false))      \
    X(cuptiActivityEnableContext, (CUcontext context, int kind), (context, kind),              \
      kt_stopwatch_cupti_switched(kind, true))                                                 \
    X(cuptiActivityDisableContext, (CUcontext context, int kind), (context, kind),             \
      kt_stopwatch_cupti_switched(kind, false))                                                \
    X(cuptiFinalize, (void), (), kt_stopwatch_cupti_finalized())

static bool is_in_cupti(const void *function)
{
    Dl_info where;
    return dladdr(function, &where) && strstr(where.dli_fname, "libcupti.so");
}

/* What a caller that links CUPTI would call without ktrace. */
static void *linked_function(const char *symbol, const void *caller)
{
    KT_KEEP_ERRNO;
    void *global = kt_lookup_past_ktrace(NULL, symbol);
    /* CUPTI's symbols have versions, so a caller passes over any CUPTI but its own. */
    void *found = global && !is_in_cupti(global) ? global : kt_lookup_in_caller(caller, symbol);
    if (!found)
        found = global ? global : kt_lookup_anywhere(symbol);
    dlerror();
    return found;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define DEFINE_HOOK(name, parameters, arguments, on_success)              \
    KT_EXPORT int name parameters;                                        \
    static _Atomic(void *) looked_up_##name;                              \
    static int handed_out_##name parameters                               \
    {                                                                     \
        void *real = looked_up_##name;                                    \
        FORWARD(name, arguments, on_success)                              \
    }                                                                     \
    int name parameters                                                   \
    {                                                                     \
        void *real = linked_function(#name, __builtin_return_address(0)); \
        FORWARD(name, arguments, on_success)                              \
    }
#define FORWARD(name, arguments, on_success)                                               \
    int result = real ? ((__typeof__(name) *)real)arguments : CUPTI_ERROR_NOT_INITIALIZED; \
    if (result == CUPTI_SUCCESS)                                                           \
        on_success;                                                                        \
    return result;
/* NOLINTEND(bugprone-macro-parentheses) */
CUPTI_FUNCTIONS(DEFINE_HOOK)

static const struct cupti_hook {
    const char *symbol;
    void *exported, *handed_out;
    _Atomic(void *) *looked_up; /* What `handed_out` calls. Set once. */
} hooks[] = {
#define LIST_HOOK(name, ...) {#name, (void *)name, (void *)handed_out_##name, &looked_up_##name},
    CUPTI_FUNCTIONS(LIST_HOOK)};

static const struct cupti_hook *hook_named(const char *symbol)
{
    for (size_t i = 0; i < KT_LENGTH(hooks); i++)
        if (strcmp(hooks[i].symbol, symbol) == 0)
            return &hooks[i];
    return NULL;
}

static void *find_in_library(void *library, const char *symbol)
{
    const struct cupti_hook *hook = hook_named(symbol);
    void *found = kt_next_dlsym()(library, symbol);
    if (!found || found == hook->exported)
        return found;

    /* The functions of a second CUPTI are handed out as they are. */
    void *first = NULL;
    atomic_compare_exchange_strong(hook->looked_up, &first, found);
    return !first || first == found ? hook->handed_out : found;
}

kt_dlsym_function *kt_dlsym_for_cupti(void *library, const char *symbol, const void *caller)
{
    KT_KEEP_ERRNO;
    if (!hook_named(symbol))
        return NULL;
    if (kt_lookup_finds_only_ktrace(library, symbol, caller))
        return kt_lookup_past_ktrace;
    return library == RTLD_DEFAULT || library == RTLD_NEXT ? NULL : find_in_library;
}
