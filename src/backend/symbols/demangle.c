#include "backend/symbols/demangle.h"

/* Otherwise libiberty.h declares basename() against glibc's own declaration. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

char *kt_demangle(const char *symbol)
{
    /* cplus_demangle() would abort when memory runs out; this one returns NULL. */
    return cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

char *kt_plain_name(const char *symbol)
{
    char *stem = strndup(symbol, symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *name = stem ? cplus_demangle_v3(stem, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT) : NULL;
    if (!name)
        return stem;
    free(stem);
    return name;
}
