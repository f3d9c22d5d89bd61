/* host [FLAGS PLUGIN ROUTE]...: opens each plugin, and has it run the scenario "steady 30". FLAGS
 * may hold "deep", "lazy" and "global". With "early" the plugin's constructor runs the scenario,
 * and with "idle" nothing does. With the route "probe" the plugin only looks for the driver. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *found)
{
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return found;
}

static void run(const char *flags, char *name, char *route)
{
    if (strstr(flags, "early"))
        setenv("EARLY_ROUTE", route, 1);
    void *plugin = checked(dlopen(name, (strstr(flags, "deep") ? RTLD_DEEPBIND : 0) |
                                            (strstr(flags, "global") ? RTLD_GLOBAL : 0) |
                                            (strstr(flags, "lazy") ? RTLD_LAZY : RTLD_NOW)));
    if (dlerror())
        puts("an error after a dlopen that succeeded");
    if (strstr(flags, "early") || strstr(flags, "idle"))
        return;
    if (strcmp(route, "probe") == 0) {
        void *(*find)(const char *) = checked(dlsym(plugin, "plugin_find"));
        printf("fact found %d\n", find("cuLaunchKernel") || find("cuptiFinalize"));
        return;
    }
    int (*start)(int, char **) = checked(dlsym(plugin, "main"));
    start(4, (char *[]){name, route, "steady", "30"});
}

int main(int count, char **arguments)
{
    for (int i = 1; i + 2 < count; i += 3)
        run(arguments[i], arguments[i + 1], arguments[i + 2]);
    return 0;
}
