#include "interpose/lookup.h"

#include "interpose/next_dlsym.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const struct link_map *library_at(const void *address)
{
    Dl_info where;
    struct link_map *library;
    return dladdr1(address, &where, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

void *kt_lookup_past_ktrace(void *library, const char *symbol)
{
    (void)library;
    /* volatile rules out a tail call, after which RTLD_NEXT would be relative to the caller. */
    void *volatile found = kt_next_dlsym()(RTLD_NEXT, symbol);
    return found;
}

static void *lookup_in(const char *path, const char *symbol)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = kt_next_dlsym()(library, symbol);
    dlclose(library);
    return found && library_at(found) != library_at((void *)lookup_in) ? found : NULL;
}

void *kt_lookup_in_caller(const void *caller, const char *symbol)
{
    const struct link_map *library = library_at(caller);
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
