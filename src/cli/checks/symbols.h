#pragma once

#include <stdbool.h>

/* These read a 64-bit ELF file's dynamic symbols. False also when the file cannot be read. */
bool kt_file_imports(const char *path, const char *symbol);
bool kt_file_defines(const char *path, const char *symbol);
