#pragma once

/* The readable form of a C++ or Rust symbol, from malloc. NULL when the symbol is not mangled, or
 * there is no memory. Long names recurse deeply, so call it on a large stack. */
char *kt_demangle(const char *symbol);

/* A function's or variable's name as its source has it, without parameters and without what the
 * compiler appends, such as ".isra.0". From malloc; NULL with no memory. Needs a large stack. */
char *kt_plain_name(const char *symbol);
