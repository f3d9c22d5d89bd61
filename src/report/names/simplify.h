/* Takes out of a demangled C++ name, in place, what says least about the kernel. */
#pragma once

#include <stdbool.h>

static inline bool kt_is_word_byte(char byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
           (byte >= 'A' && byte <= 'Z') || (byte & 0x80);
}

/* "void", the parameters and anonymous namespaces. */
void kt_cut_signature(char *text);

/* Namespaces, the spaces between template arguments, and the functions around lambdas. */
void kt_cut_qualifiers(char *text);
