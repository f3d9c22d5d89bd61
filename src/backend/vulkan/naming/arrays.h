/* Finds the array that a module's code came from, among the symbols of what is loaded. */
#pragma once

#include "backend/vulkan/naming/shader.h"

/* The symbol of the array that holds the shader's code, or NULL; valid until exit. The first call
 * for a module reads files. Needs kt_symbols_lock(). */
const char *kt_shader_array(const struct kt_shader *shader);
