/* Spells out how the variants of one shader differ. */
#pragma once

#include "backend/vulkan/naming/shader.h"

/* Writes the constants that differ between the shaders, which share a module, as they are in each:
 * " [BLOCK=32, id2=true]". texts[i] is from malloc, or NULL when there is nothing to write. */
void kt_shaders_differences(const struct kt_shader *const *shaders, size_t count, char **texts);
