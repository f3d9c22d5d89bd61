/* Names the functions that hold places. */
#pragma once

#include "backend/symbols/objects.h"

/* Reads each object's symbols once for all of the places that are new, and keeps only their names.
 * Reorders and overwrites the array. Needs kt_symbols_lock() and a large stack. */
void kt_functions_find(uint64_t *places, size_t count);

/* Without parameters; valid until exit; NULL until a symbol has been found for the place. */
const char *kt_function_at(uint64_t place);

/* Takes the lock, calls kt_functions_find() and returns kt_symbols_problem(). */
const char *kt_functions_load(uint64_t *places, size_t count);

/* The place's function, or else "OBJECT+0xADDRESS", from malloc. NULL with no object or memory. */
char *kt_place_name(uint64_t place);
