/* Built several times. Each copy adds its digit, and calls the next through RTLD_NEXT. */
#include <dlfcn.h>

int layered_value(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "layered_value");
    return DIGIT + (next ? 10 * next() : 0);
}
