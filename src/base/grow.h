#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Returns the array with an element of zeros at `count`, or NULL when there is no memory. Only for
 * arrays that were grown this way from NULL: their room is then the next power of two. */
static inline void *kt_grown(void *array, size_t count, size_t element_bytes)
{
    bool is_full = (count & (count - 1)) == 0;
    char *grown = is_full ? reallocarray(array, count ? 2 * count : 1, element_bytes) : array;
    if (grown)
        memset(grown + count * element_bytes, 0, element_bytes);
    return grown;
}

/* Adds an element of zeros and gives its address, or NULL when there is no memory. */
#define KT_APPEND(array, count)                                             \
    __extension__({                                                         \
        __typeof__(array) grown_ = kt_grown(array, count, sizeof *(array)); \
        grown_ ? &((array) = grown_)[(count)++] : NULL;                     \
    })
