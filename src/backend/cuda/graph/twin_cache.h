/* Decides which executables have a clone and a twin. Those take the program's memory and time, so
 * all together have a limit, and the least recently launched make way.
 * A function that takes an executable needs its lock, and a context guard. */
#pragma once

#include "backend/cuda/graph/executable.h"
#include "backend/cuda/streams/stream.h"

/* Keeps a copy of the graph that it now runs, or has it timed whole. */
void kt_twin_cache_clone(struct kt_executable *executable, CUgraph source);

/* Before a new clone. Its twin stays, to be updated from that one. */
void kt_twin_cache_drop_clone(struct kt_executable *executable);
void kt_twin_cache_drop_twin(struct kt_executable *executable);

/* Drops both. From now on it is timed whole, and the note says why: both are literals. */
void kt_twin_cache_time_whole(struct kt_executable *executable, const char *code, const char *note);
void kt_twin_cache_failed(struct kt_executable *executable);

/* Builds its twin ahead of its first launch, if there is room and the context is idle. */
void kt_twin_cache_anticipate(struct kt_executable *executable);

/* For a replay that was drawn: whether it now has a twin that is ready, which the caller must then
 * launch in that stream. If it has none, one is built after the program's next wait. */
bool kt_twin_cache_provide(struct kt_executable *executable, const struct kt_stream *stream);

/* Any thread, with no lock held. */
void kt_twin_cache_after_wait(void);

/* The same. Destroys every twin, and returns whether there was any. After `for_memory`, none is
 * built for a while. Keeps errno. */
bool kt_twin_cache_give_up(bool for_memory);

/* Makes a call of the program's, and makes it again with no twins if it ran out of memory. */
#define KT_WITH_MEMORY_OF_TWINS(call)                                                     \
    __extension__({                                                                       \
        CUresult first = call;                                                            \
        first == CUDA_ERROR_OUT_OF_MEMORY &&kt_twin_cache_give_up(true) ? (call) : first; \
    })

/* For a forked child. */
void kt_twin_cache_forget(void);
