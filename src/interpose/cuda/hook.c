/* Hands out hooks to programs that look the driver's functions up. */
#include "interpose/cuda/hook.h"

#include "backend/cuda/source.h"
#include "interpose/lookup.h"
#include "interpose/process/start.h"

#include <dlfcn.h>
#include <string.h>

KT_THREAD_LOCAL bool kt_inside_cuda_hook;

#define HIDDEN __attribute__((visibility("hidden")))
extern HIDDEN struct kt_hook *first_hook[] __asm__("__start_kt_cuda_hooks");
extern HIDDEN struct kt_hook *end_of_hooks[] __asm__("__stop_kt_cuda_hooks");

static bool start_backend(void)
{
    kt_process_enable_stacks();
    return kt_cuda_start(kt_next_dlsym());
}

static struct kt_hook *hook_named(const char *symbol)
{
    for (struct kt_hook **hook = first_hook; hook != end_of_hooks; hook++)
        if (strcmp((*hook)->symbol, symbol) == 0)
            return *hook;
    return NULL;
}

/* The hook to hand out for a function of the driver's, or else that function. */
static void *hook_instead_of(void *function)
{
    for (struct kt_hook **hook = first_hook; function && hook != end_of_hooks; hook++)
        if (*(*hook)->driver_function == function)
            return (*hook)->handed_out;
    return function;
}

void *kt_hook_next(struct kt_hook *hook)
{
    void *next = hook->next;
    if (next || !start_backend())
        return next;

    /* Another preloaded library may hook it too. A driver opened RTLD_LOCAL is not found so. */
    next = kt_next_dlsym()(RTLD_NEXT, hook->symbol);
    if (!next) {
        dlerror();
        next = *hook->driver_function;
    }
    hook->next = next;
    return next;
}

static CUresult swap_in_hook(CUresult result, const char *name, void **function)
{
    if (result != CUDA_SUCCESS || !function || !*function)
        return result;
    /* One name stands for several functions, by version and flags, so the pointer decides. */
    void *hook = hook_instead_of(*function);
    if (hook == *function)
        kt_cuda_saw_unhooked(name);
    *function = hook;
    return result;
}

KT_HOOK(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags),
        (name, function, version, flags),
        swap_in_hook(real(name, function, version, flags), name, function))
KT_HOOK(cuGetProcAddress_v2,
        (const char *name, void **function, int version, uint64_t flags, void *status),
        (name, function, version, flags, status),
        swap_in_hook(real(name, function, version, flags, status), name, function))

static void *find_in_library(void *library, const char *symbol)
{
    struct kt_hook *hook = hook_named(symbol);
    bool loaded = start_backend();
    void *found = kt_next_dlsym()(library, symbol);

    if (found == hook->exported)
        return kt_lookup_past_ktrace(library, symbol) ? found : NULL;
    return loaded ? hook_instead_of(found) : found;
}

kt_dlsym_function *kt_dlsym_for_cuda(void *library, const char *symbol, const void *caller)
{
    const struct kt_hook *hook = hook_named(symbol);
    if (!hook)
        return kt_next_dlsym();
    if (library != RTLD_DEFAULT && library != RTLD_NEXT)
        return find_in_library;

    /* The usual search would find ktrace's export even where the program alone finds nothing. */
    KT_KEEP_ERRNO;
    bool exists = kt_lookup_past_ktrace(library, symbol) || kt_lookup_in_caller(caller, symbol);
    return exists ? kt_next_dlsym() : kt_lookup_past_ktrace;
}
