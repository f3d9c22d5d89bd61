/* The executable and the libraries that the process has loaded, remembered past dlclose.
 *
 * A place is an address as an object's own file counts it, together with that object. It can be
 * named at report time, whatever has been loaded there since. 0 is no place. */
#pragma once

#include "backend/symbols/elf_file.h"

enum { KT_MAX_OBJECTS = 8192 };

/* Any thread; takes no lock. Objects are numbered from 1, the executable. NULL past the last. */
const struct kt_object *kt_object_at(uint32_t number);

static inline uint64_t kt_place(uint32_t object, uint64_t address)
{
    return (uint64_t)object << 48 | address;
}

static inline uint32_t kt_place_object(uint64_t place)
{
    return (uint32_t)(place >> 48);
}

static inline uint64_t kt_place_address(uint64_t place)
{
    return place & ((UINT64_C(1) << 48) - 1);
}

/* Without its folder. The place is not 0. */
const char *kt_place_object_name(uint64_t place);

/* The next two call the dynamic linker. Keep them on the program's threads, so that a report never
 * waits for a thread that was stopped inside it. */

/* 0 for an address in no object, such as one on the heap. */
uint64_t kt_place_of(const void *address);

/* Turns what backtrace() gave into the places of the calls, innermost first, without ktrace, the
 * Vulkan loader and its layers. Returns how many it stored. */
size_t kt_places_of_calls(void *const *returns, size_t count, uint64_t *places, size_t most);

/* Ask backtrace() for this many more frames than are wanted: kt_places_of_calls() drops some. */
enum { KT_SPARE_FRAMES = 16 };
