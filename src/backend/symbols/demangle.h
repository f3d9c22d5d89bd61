#pragma once

/* The readable form of a C++ symbol, from malloc. NULL when the symbol is not mangled, or
 * there is no memory. Long names recurse deeply, so call it on a large stack. */
char *kt_demangle(const char *symbol);
