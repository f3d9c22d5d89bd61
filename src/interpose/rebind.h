/* Changes what a loaded library's symbols are bound to. Only its data is written, never its code.
 * Any thread, while the library cannot be unloaded. Each returns false if a write was refused. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Gives the address to use for a symbol in place of `bound`, or else `bound`. For an import that
 * lazy binding has yet to resolve, `bound` points into the library itself. */
typedef void *kt_rebinder(const char *symbol, void *bound, const void *data);

/* For the library's own calls, and the addresses that it has taken. */
bool kt_rebind_imports(const struct link_map *library, kt_rebinder *rebinder, const void *data);

/* For every later search that ends in the library, by dlsym or by the dynamic linker. */
bool kt_rebind_exports(const struct link_map *library, kt_rebinder *rebinder, const void *data);
