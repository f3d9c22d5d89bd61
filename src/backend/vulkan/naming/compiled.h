/* The names that a program gave its shaders when it compiled them at run time. They outlast an
 * optimiser, which strips every name from the code. Any thread. */
#pragma once

#include "base/base.h"

void kt_compiled_add(const char *file, const void *code, size_t bytes);

/* For code with this hash of the whole: a name that is valid until exit, or NULL. */
const char *kt_compiled_name(uint64_t hash);
