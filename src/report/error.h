#pragma once

#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>

/* Why a report was refused, as safe text on one line. The caller adds the file's name. */
struct kt_error {
    char message[256];
};

/* Keeps the first message, so the error must start all zero. Returns false. */
KT_PRINTF(2, 3) static inline bool kt_fail(struct kt_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!error->message[0])
        vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}
