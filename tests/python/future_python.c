/* Preloaded, it makes any program look like a Python that ktrace does not know. */
#include <stdlib.h>

__attribute__((visibility("default"))) const char *version(void) __asm__("Py_GetVersion");

const char *version(void)
{
    return getenv("FUTURE_PYTHON");
}
