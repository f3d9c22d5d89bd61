/* Finds what a hook forwards to, and hands out hooks to programs that look functions up. */
#include "interpose/cuda/hook.h"

#include "backend/cuda/failure/fault.h"
#include "backend/cuda/source.h"
#include "interpose/cuda/redirect.h"
#include "interpose/lookup.h"
#include "interpose/rebind.h"
#include "output/writer_thread.h"

#include <dlfcn.h>

KT_THREAD_LOCAL bool kt_inside_cuda_hook;

void kt_hook_failed(CUresult result)
{
    /* Once for each thread, since any of them may be the one that ends the process. */
    static KT_THREAD_LOCAL bool has_waited;

    if (kt_fault_noticed(result) && !has_waited) {
        has_waited = true;
        kt_writer_tell_failure();
    }
}

struct stub {
    const struct kt_hook *hook;
    void *function;
};

static void *choose_stub(const char *symbol, void *bound, const void *data)
{
    const struct stub *stub = data;
    (void)symbol;
    return bound == stub->hook->exported ? stub->function : bound;
}

static bool is_drivers(const struct kt_hook *hook, const void *function)
{
    return function == *hook->driver_function || function == hook->handed_out;
}

/* The driver's function, for a library opened RTLD_LOCAL. If it has a stub of that name, though,
 * it gets the stub back for good, and its launches are seen when the stub looks the driver up. */
static void *find_locally(struct kt_hook *hook, const void *caller, bool has_driver)
{
    void *own = kt_lookup_in_caller(caller, hook->symbol);
    if (own && !(has_driver && is_drivers(hook, own))) {
        kt_rebind_imports(kt_library_at(caller), choose_stub, &(struct stub){hook, own});
        return own;
    }
    if (has_driver && *hook->driver_function) {
        hook->next = *hook->driver_function;
        return *hook->driver_function;
    }
    return kt_lookup_anywhere(hook->symbol);
}

void *kt_hook_find_next(struct kt_hook *hook, const void *caller)
{
    KT_KEEP_ERRNO;
    bool has_driver = kt_hook_start_backend();
    void *next = kt_lookup_past_ktrace(NULL, hook->symbol);

    if (!next) {
        next = find_locally(hook, caller, has_driver);
    } else if (has_driver && is_drivers(hook, next)) {
        next = *hook->driver_function;
        hook->next = next;
    } else if (has_driver) {
        /* Another library's hook or stub, which may find the driver in a way of its own. */
        kt_redirect_driver();
        hook->next = next;
    }
    dlerror();
    return next;
}

/* Another library between ktrace and the driver may answer with a function of its own. That one
 * leads to a hook, since ktrace also stands between that library and the driver. */
static CUresult swap_in_hook(CUresult result, bool from_driver, const char *name, void **function)
{
    if (result != CUDA_SUCCESS || !function || !*function || !from_driver)
        return result;
    /* One name stands for several functions, by version and flags, so the pointer decides. */
    void *hook = kt_hook_instead_of(*function);
    if (hook == *function)
        kt_cuda_saw_unhooked(name);
    *function = hook;
    return result;
}

/* These work inside another hook too, where a stub may look up a function and keep it. */
#define LOOKUP_HOOK(symbol, parameters, arguments)     \
    KT_HOOK_ROUTES(symbol, parameters, real arguments, \
                   swap_in_hook(real arguments, real == kt_driver.symbol, name, function))
LOOKUP_HOOK(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags),
            (name, function, version, flags))
LOOKUP_HOOK(cuGetProcAddress_v2,
            (const char *name, void **function, int version, uint64_t flags, void *status),
            (name, function, version, flags, status))

static void *find_in_library(void *library, const char *symbol)
{
    bool has_driver = kt_hook_start_backend();
    void *found = kt_next_dlsym()(library, symbol);
    return has_driver ? kt_hook_instead_of(found) : found;
}

kt_dlsym_function *kt_dlsym_for_cuda(void *library, const char *symbol, const void *caller,
                                     bool deepbind)
{
    KT_KEEP_ERRNO;
    if (!kt_hook_named(symbol))
        return NULL;
    if (kt_lookup_finds_only_ktrace(library, symbol, caller))
        return kt_lookup_past_ktrace;
    if (kt_dlsym_is_shared())
        kt_redirect_for_neighbour(false);
    /* Only the real dlsym knows where these searches go, and ktrace never sees its answer. */
    if (deepbind || library == RTLD_NEXT) {
        kt_redirect_driver();
        return NULL;
    }
    return library == RTLD_DEFAULT ? NULL : find_in_library;
}
