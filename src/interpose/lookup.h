/* Finds the definitions that ktrace's exports hide. Any thread. Each call overwrites dlerror. */
#pragma once

/* A dlsym that searches the global scope after ktrace, whatever `library` is. */
void *kt_lookup_past_ktrace(void *library, const char *symbol);

/* Searches the library that holds the address, and then what that library was linked with. */
void *kt_lookup_in_caller(const void *caller, const char *symbol);

/* Searches every loaded library, for when a tail call has hidden the caller. */
void *kt_lookup_anywhere(const char *symbol);
