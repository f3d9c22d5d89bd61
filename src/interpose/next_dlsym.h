#pragma once

typedef void *kt_dlsym_function(void *library, const char *symbol);

/* The dlsym that the program would call without ktrace. Works before any constructor has run. */
kt_dlsym_function *kt_next_dlsym(void);
