#pragma once

#include "interpose/next_dlsym.h"

/* The function that answers a look-up of a name like shaderc's; NULL for the usual one. */
kt_dlsym_function *kt_dlsym_for_shaderc(void *library, const char *symbol, const void *caller);
