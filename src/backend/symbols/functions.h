/* Names the functions that hold places. Both need kt_symbols_lock(). */
#pragma once

#include "base/base.h"

/* Reads each object's symbols once for all of the places that are new, and keeps only their names.
 * Reorders and overwrites the array. Demangles, so call it on a large stack. */
void kt_functions_find(uint64_t *places, size_t count);

/* Without parameters; valid until exit. NULL when no symbol covers the place. */
const char *kt_function_at(uint64_t place);
