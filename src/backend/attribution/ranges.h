/* The ranges that each thread has open, and so the scope of its next launch. Any thread.
 *
 * A thread that has never opened a range of the program's own borrows the innermost such range of
 * the one thread that has any open. Ranges of libraries nest inside it and are never lent, and nor
 * are any that a thread opens once it has launched in a borrowed scope. */
#pragma once

#include "base/base.h"

/* A pop closes the latest push in its own domain. Every other value is a library's domain. */
enum { KT_DOMAIN_NVTX, KT_DOMAIN_API, KT_FIRST_LIBRARY_DOMAIN };

/* Names are copied; NULL and "" stand for "<unnamed>". */
void kt_range_push(uint64_t domain, const char *name);
void kt_range_pop(uint64_t domain);

/* A range that may end out of order, and on any thread. It is a sibling of those started just
 * before it. The id is 0 when there is no memory. */
uint64_t kt_range_start(uint64_t domain, const char *name);
void kt_range_end(uint64_t id);

/* The innermost scope of this thread's launches from now on. NULL and "" remove it. */
void kt_ranges_tag(const char *name);

/* The scope of this thread's next launch. Call it only for one that may be recorded. */
uint32_t kt_ranges_scope(void);

/* The scope that this thread is in, as far as that is known. It counts and changes nothing. */
uint32_t kt_ranges_peek(void);

/* Call it after a reset, so that the ranges still open are counted again. */
void kt_ranges_reset(void);
