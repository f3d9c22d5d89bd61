#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __clang_analyzer__
/* The analyser follows inlined code and reports on xxHash's own. */
#include <xxhash.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

/* 64 bits serve as an identity: a million keys collide with a chance of 3 in 100 million. */
static inline uint64_t kt_hash(const void *data, size_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, bytes, seed);
}

static inline uint64_t kt_hash_text(const char *text, uint64_t seed)
{
    return kt_hash(text, strlen(text), seed);
}
