#include "backend/symbols/demangle.h"

/* Otherwise libiberty.h declares basename() against glibc's own declaration. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

char *kt_demangle(const char *symbol)
{
    /* cplus_demangle() would abort when memory runs out; this one returns NULL. */
    return cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}
