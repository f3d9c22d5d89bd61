/* Finds loaded libraries, and the definitions that ktrace's exports hide. Any thread. A search for
 * a symbol overwrites dlerror. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* NULL when the address is in no library. The result also serves as a handle for dlsym, if the
 * library was named in a call to dlopen. */
struct link_map *kt_library_at(const void *address);

/* False when only the Vulkan loader or NVTX has opened this library, as in a child process that
 * inherited their variables alone. */
bool kt_is_preloaded(void);

/* A dlsym that searches the global scope after ktrace, whatever `library` is. */
void *kt_lookup_past_ktrace(void *library, const char *symbol);

/* Searches the library that holds the address, and then what that library was linked with. */
void *kt_lookup_in_caller(const void *caller, const char *symbol);

/* Searches every loaded library, for when a tail call has hidden the caller. */
void *kt_lookup_anywhere(const char *symbol);

/* Whether this call of dlsym would find ktrace's export where the program alone finds nothing. */
bool kt_lookup_finds_only_ktrace(void *library, const char *symbol, const void *caller);
