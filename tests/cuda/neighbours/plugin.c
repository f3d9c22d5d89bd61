/* Opened RTLD_LOCAL, so only a search that starts here sees its symbols. */
#include <dlfcn.h>

int plugin_private;

int cublasCreate_v2(void)
{
    return 0;
}

void *plugin_find(const char *symbol)
{
    /* volatile rules out a tail call, which would make the program the caller. */
    void *volatile found = dlsym(RTLD_DEFAULT, symbol);
    return found;
}
