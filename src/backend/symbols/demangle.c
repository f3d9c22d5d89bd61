#include "backend/symbols/demangle.h"

/* Otherwise libiberty.h declares basename() against glibc's own declaration. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* Rust comes first: its older scheme is also valid C++, with the hash as the name's last part. */
char *kt_demangle(const char *symbol)
{
    char *name = rust_demangle(symbol, 0);
    /* cplus_demangle() would abort when memory runs out; this one returns NULL. */
    return name ? name : cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
}

char *kt_plain_name(const char *symbol)
{
    char *rust_name = rust_demangle(symbol, 0);
    if (rust_name)
        return rust_name;

    char *stem = strndup(symbol, symbol[0] ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *name = stem ? cplus_demangle_v3(stem, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT) : NULL;
    if (!name)
        return stem;
    free(stem);
    return name;
}
