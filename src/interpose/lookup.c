#include "interpose/lookup.h"

#include "interpose/next_dlsym.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct link_map *kt_library_at(const void *address)
{
    Dl_info where;
    struct link_map *library;
    return dladdr1(address, &where, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

static struct link_map *ktrace_itself(void)
{
    static _Atomic(struct link_map *) self;
    if (!self)
        self = kt_library_at((void *)ktrace_itself);
    return self;
}

/* Whether the address is in the program, or in a library that is preloaded before ktrace. */
static bool precedes_ktrace(const void *address)
{
    const struct link_map *library = kt_library_at(address), *earlier = ktrace_itself()->l_prev;
    while (earlier && earlier != library)
        earlier = earlier->l_prev;
    return earlier;
}

/* A search that ends in a redirected driver also gives an address in ktrace, but one with no name.
 */
static bool is_ktraces_export(const void *address)
{
    Dl_info where;
    struct link_map *library;
    return dladdr1(address, &where, (void **)&library, RTLD_DL_LINKMAP) &&
           library == ktrace_itself() && where.dli_saddr == address;
}

bool kt_is_preloaded(void)
{
    void *first = kt_lookup_globally("ktrace_api_version");
    dlerror();
    return first && kt_library_at(first) == ktrace_itself();
}

void *kt_lookup_past_ktrace(void *library, const char *symbol)
{
    (void)library;
    /* volatile rules out a tail call, after which RTLD_NEXT would be relative to the caller. */
    void *volatile found = kt_libc_dlsym()(RTLD_NEXT, symbol);
    return found;
}

static void *lookup_in(const char *path, const char *symbol)
{
    void *library = kt_libc_dlopen()(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = kt_libc_dlsym()(library, symbol);
    dlclose(library);
    /* ktrace hides nothing that comes before it, and a call to that could lead back to ktrace. */
    return found && !is_ktraces_export(found) && !precedes_ktrace(found) ? found : NULL;
}

void *kt_lookup_in_caller(const void *caller, const char *symbol)
{
    const struct link_map *library = kt_library_at(caller);
    return library ? lookup_in(library->l_name, symbol) : NULL;
}

struct nth_library {
    size_t to_skip;
    char *path;
};

static int copy_nth_path(struct dl_phdr_info *library, size_t size, void *data)
{
    struct nth_library *nth = data;
    (void)size;
    if (nth->to_skip-- > 0)
        return false;
    nth->path = strdup(library->dlpi_name);
    return true;
}

/* One path at a time, since dlopen inside dl_iterate_phdr takes two locks in the wrong order. */
void *kt_lookup_anywhere(const char *symbol)
{
    void *found = NULL;
    for (size_t i = 0; !found; i++) {
        struct nth_library nth = {.to_skip = i};
        dl_iterate_phdr(copy_nth_path, &nth);
        if (!nth.path)
            break;
        found = lookup_in(nth.path, symbol);
        free(nth.path);
    }
    return found;
}

static bool reaches_ktrace(void *library, const char *symbol, const void *caller)
{
    if (library == RTLD_NEXT)
        return precedes_ktrace(caller);
    return is_ktraces_export(library == RTLD_DEFAULT ? kt_lookup_globally(symbol)
                                                     : kt_libc_dlsym()(library, symbol));
}

bool kt_lookup_finds_only_ktrace(void *library, const char *symbol, const void *caller)
{
    if (!reaches_ktrace(library, symbol, caller) || kt_lookup_past_ktrace(library, symbol))
        return false;
    /* A library opened RTLD_LOCAL also searches what it was linked with. */
    return library != RTLD_DEFAULT || !kt_lookup_in_caller(caller, symbol);
}
