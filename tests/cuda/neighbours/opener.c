/* Opens a plugin that only its own run path leads to, and prints whose functions it is bound to. */
#include <dlfcn.h>
#include <stdio.h>

static const char *owner(const void *address)
{
    Dl_info where;
    return address && dladdr(address, &where) ? where.dli_fname : "nothing";
}

/* Unless this is opened with RTLD_DEEPBIND, one in the global scope wins. */
int layered_value(void)
{
    return 7;
}

static void show(const char *name, int flags)
{
    void *library = dlopen(name, RTLD_NOW | flags);
    void *(*find)(const char *) = library ? dlsym(library, "plugin_find") : NULL;
    printf("opened %s: %s, %s\n", name, owner(find),
           find && find("cuLaunchKernel") ? "cuda" : "no cuda");
    if (library)
        dlclose(library);
}

int main(void)
{
    printf("value %d\n", layered_value());
    show("libplugin.so", RTLD_DEEPBIND);
    show("libplugin.so", 0);
    show("$ORIGIN/libplugin.so", RTLD_DEEPBIND);
    show("libmissing.so", RTLD_DEEPBIND);
    puts(dlopen("libplugin.so", RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
    return 0;
}
