#pragma once

#include "interpose/next_dlsym.h"

/* The function that answers a look-up of a name like CUPTI's; NULL for the usual one. */
kt_dlsym_function *kt_dlsym_for_cupti(void *library, const char *symbol, const void *caller);
