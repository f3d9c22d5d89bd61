#include "interpose/deepbind.h"

#include "base/hash.h"
#include "interpose/cuda/hook_table.h"
#include "interpose/cuda/redirect.h"
#include "interpose/lookup.h"
#include "interpose/rebind.h"

#include <dlfcn.h>
#include <stdlib.h>

KT_THREAD_LOCAL bool kt_deepbind_is_awaited;

/* ktrace never sees what dlopen returns. The plugin is the first new library of its file name. */
static KT_THREAD_LOCAL struct {
    uint64_t name_hash;
    size_t namesakes; /* Those that were loaded before. */
} awaited;

struct search {
    size_t namesakes;
    const void *dynamic_section; /* The plugin's, if it is loaded. */
    char *path;
};

static uint64_t hash_of_name(const char *path)
{
    return kt_hash_text(basename(path), 0);
}

static int find_plugin(struct dl_phdr_info *library, size_t size, void *data)
{
    struct search *search = data;
    (void)size;
    if (hash_of_name(library->dlpi_name) != awaited.name_hash ||
        search->namesakes++ != awaited.namesakes)
        return false;
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_DYNAMIC)
            search->dynamic_section = (void *)(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
    search->path = strdup(library->dlpi_name);
    return true;
}

/* The caller frees the path. */
static struct search search_libraries(void)
{
    struct search search = {0};
    dl_iterate_phdr(find_plugin, &search);
    return search;
}

struct targets {
    bool dlsym, dlopen;
};

static void *choose_import(const char *symbol, void *bound, const void *data)
{
    const struct targets *targets = data;
    if (targets->dlsym && strcmp(symbol, "dlsym") == 0)
        return (void *)kt_deepbind_dlsym;
    if (targets->dlopen && strcmp(symbol, "dlopen") == 0)
        return (void *)kt_deepbind_dlopen;
    /* Calls that are bound lazily will find the hook by themselves, in the redirected driver. */
    return kt_redirect_is_done && symbol[0] == 'c' && symbol[1] == 'u' ? kt_hook_instead_of(bound)
                                                                       : bound;
}

static void rebind(struct link_map *plugin, bool with_dependencies)
{
    kt_dlsym_function *look_up = kt_libc_dlsym();
    struct targets targets = {.dlsym = look_up(plugin, "dlsym") == (void *)look_up,
                              .dlopen = look_up(plugin, "dlopen") == (void *)kt_libc_dlopen()};
    bool links_driver = look_up(plugin, "cuInit");

    kt_redirect_driver();
    bool done = kt_rebind_imports(plugin, choose_import, &targets);
    /* The others search the plugin's scope too, and ktrace's dlsym would not know of its driver. */
    targets.dlsym &= !links_driver;
    for (struct link_map *next = plugin->l_next; with_dependencies && next; next = next->l_next)
        if (!kt_redirect_is_driver(next))
            done &= kt_rebind_imports(next, choose_import, &targets);
    if (!done)
        kt_redirect_missed(KT_BYPASS_REFUSED);
    dlerror();
}

void kt_deepbind_before_constructors(void)
{
    KT_KEEP_ERRNO;
    struct search search = search_libraries();
    if (search.dynamic_section) {
        kt_deepbind_is_awaited = false;
        rebind(kt_library_at(search.dynamic_section), true);
    }
    free(search.path);
}

/* By now, the libraries after it in the list may be another thread's. */
void kt_deepbind_catch_up(void)
{
    KT_KEEP_ERRNO;
    struct search search = search_libraries();
    if (!search.path)
        return;

    kt_deepbind_is_awaited = false;
    void *plugin = kt_libc_dlopen()(search.path, RTLD_LAZY | RTLD_NOLOAD);
    if (plugin) {
        rebind(plugin, false);
        dlclose(plugin);
    }
    kt_redirect_missed(KT_BYPASS_DEEPBIND);
    free(search.path);
}

void kt_deepbind_before_dlopen(const char *file, int flags)
{
    KT_KEEP_ERRNO;
    if (kt_deepbind_is_awaited)
        kt_deepbind_catch_up();
    if (flags & RTLD_DEEPBIND) {
        awaited.name_hash = hash_of_name(file);
        awaited.namesakes = SIZE_MAX;
        awaited.namesakes = search_libraries().namesakes;
        kt_deepbind_is_awaited = true;
    } else if (hash_of_name(file) == awaited.name_hash) {
        /* Another name is no sign that the wait is over: a hook of dlopen may open libraries. */
        kt_deepbind_is_awaited = false;
    }
}

/* A plugin may do all its work with no later call of dlsym or dlopen. */
__attribute__((destructor)) static void catch_up_at_exit(void)
{
    if (kt_deepbind_is_awaited)
        kt_deepbind_catch_up();
}
