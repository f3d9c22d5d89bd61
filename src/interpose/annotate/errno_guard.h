#pragma once

#include <errno.h>

static inline void kt_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Puts errno back when the enclosing function returns. */
#define KT_KEEP_ERRNO __attribute__((cleanup(kt_restore_errno), unused)) int saved_errno = errno
