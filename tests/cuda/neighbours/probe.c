/* Prints what dlsym and dlerror give, in words that are the same in every run. With the argument
 * "global" it first opens the CUDA driver for all to see, and with "local" it opens a plugin that
 * is linked to the driver. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int layered_value(void);

static void *found_early;

static void look_up_early(void)
{
    found_early = dlsym(RTLD_DEFAULT, "puts");
}

/* These run before any library's constructor. */
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = look_up_early;

static const char *owner(const void *address)
{
    Dl_info where;
    if (!address || !dladdr(address, &where))
        return "nothing";
    const char *slash = strrchr(where.dli_fname, '/');
    return slash ? slash + 1 : where.dli_fname;
}

static void show(const char *label, void *library, const char *symbol)
{
    /* An old error must not outlive a lookup that succeeds. */
    if (dlsym(RTLD_DEFAULT, "an_earlier_failure"))
        exit(1);
    void *found = dlsym(library, symbol);
    const char *error = dlerror();
    const char *where = found && strncmp(symbol, "cuLaunch", 8) == 0 ? "found" : owner(found);
    printf("%s %s: %s, %s\n", label, symbol, where, error ? error : "no error");
    if (dlerror())
        puts("a second error");
}

static void *open_library(const char *name, int flags)
{
    void *library = dlopen(name, RTLD_NOW | flags);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return library;
}

static void show_plugin(void *plugin)
{
    void *(*find)(const char *) = dlsym(plugin, "plugin_find");
    printf("plugin plugin_private: %s\n", owner(find("plugin_private")));
    printf("plugin cuLaunchKernel: %s\n", find("cuLaunchKernel") ? "found" : "nothing");
}

int main(int count, char **arguments)
{
    static const char *const symbols[] = {
        "cuLaunchKernel",   "cuLaunchKernelEx",
        "cuNoSuchFunction", "cuserid",
        "curl_easy_init",   "cublasCreate_v2",
        "cuInit",           "layered_value",
        "plugin_private",   "",
    };
    const char *driver = count > 1 ? arguments[1] : "";
    void *plugin = open_library(strcmp(driver, "local") == 0 ? "libcuda_plugin.so" : "libplugin.so",
                                RTLD_LOCAL);
    if (strcmp(driver, "global") == 0)
        open_library("libcuda.so.1", RTLD_GLOBAL);
    open_library("liblower_layer.so", RTLD_GLOBAL);

    printf("early: %s\n", found_early ? "found" : "nothing");
    printf("layered: %d\n", layered_value());
    show_plugin(plugin);
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        show("default", RTLD_DEFAULT, symbols[i]);
        show("next", RTLD_NEXT, symbols[i]);
        show("handle", plugin, symbols[i]);
        show("program", open_library(NULL, 0), symbols[i]);
    }
    return 0;
}
