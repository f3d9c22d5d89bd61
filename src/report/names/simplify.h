/* Takes out of a demangled C++ name what says least about the kernel. */
#pragma once

#include <stdbool.h>

static inline bool kt_is_word_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
           (byte >= 'A' && byte <= 'Z') || (byte & 0x80);
}

/* Removes the return type, the parameters and anonymous namespaces, in place. */
void kt_simplify_signature(char *text);

/* Removes namespaces, the spaces between template arguments, and the functions around lambdas,
 * in place. */
void kt_simplify_qualifiers(char *text);

/* The name with no return type, template arguments, parameters or shader variant:
 * "at::native::reduce_kernel". The caller frees it. NULL when there is no memory. */
char *kt_name_family(const char *name);
