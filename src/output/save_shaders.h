#pragma once

#include "base/base.h"

/* Writes a module's SPIR-V into the folder that KTRACE_SAVE_SHADERS names, if any. Any thread. */
void kt_save_shader(uint64_t hash, const void *code, size_t bytes);
