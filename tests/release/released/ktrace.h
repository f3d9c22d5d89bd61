/* The optional API of ktrace, for C99 and C++11 or later. There is nothing to link.
 *
 * Unless libktrace.so is preloaded, calls do nothing and return 0. With KTRACE_DISABLE defined they
 * compile to nothing. Any thread may call them, but not a signal handler. They keep errno and copy
 * the strings that they are given. Times are in nanoseconds.
 *
 * The library exports each function under the same name, for languages such as Python.
 *
 * SPDX-License-Identifier: MIT */
#ifndef KTRACE_H
#define KTRACE_H

#include <stddef.h>
#include <stdint.h>

/* Goes up when functions or fields are added. None is ever changed or removed. */
#define KTRACE_API_VERSION 1

enum ktrace_level { KTRACE_WHOLE, KTRACE_MACRO, KTRACE_MIDI, KTRACE_MICRO };
enum ktrace_processor { KTRACE_CPU, KTRACE_GPU };

/* What one call does. Start from all zeros: 0 means "not given". */
struct ktrace_work {
    double elements;
    double flops; /* Floating-point operations. */
    double bytes; /* Read and written. When not given, reports count 4 for each element. */
    double cache_misses;
    int32_t level; /* An enum ktrace_level: the size of tile that the call works on. */
    int32_t reserved[7];
};

/* A kernel or a CPU task. Times are 0 when `timed` is. Later versions add fields at the end. */
struct ktrace_row {
    char name[256];     /* Cut short to fit. */
    char backend[32];   /* "cuda", "vulkan", "cpu", or what ktrace_record() was given. */
    uint32_t device;    /* Tells rows of one name apart; the report's index. */
    uint32_t processor; /* An enum ktrace_processor. */
    uint64_t calls, timed;
    double total_ns, mean_ns; /* Estimates when timed < calls. */
    double min_ns, max_ns, first_ns, last_ns;
    double p50_ns, p90_ns, p99_ns;
    double elements, flops, bytes, cache_misses; /* Sums of the declared work. */
};

#if defined(KTRACE_BUILDING_LIBRARY)
#define KTRACE_FUNCTION_(type, name, parameters, arguments) \
    __attribute__((visibility("default"))) type name parameters;
#define KTRACE_PROCEDURE_(name, parameters, arguments) \
    KTRACE_FUNCTION_(void, name, parameters, arguments)

#elif defined(KTRACE_DISABLE) || !defined(__linux__)
#ifdef __GNUC__
#define KTRACE_EMPTY_ static inline __attribute__((always_inline, unused))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#else
#define KTRACE_EMPTY_ static inline
#endif
#define KTRACE_FUNCTION_(type, name, parameters, arguments) \
    KTRACE_EMPTY_ type name parameters                      \
    {                                                       \
        return 0;                                           \
    }
#define KTRACE_PROCEDURE_(name, parameters, arguments) \
    KTRACE_EMPTY_ void name parameters                 \
    {                                                  \
    }

#else
#include <dlfcn.h>
#include <errno.h>

/* A weak symbol would not do: a program that is not position-independent binds it when linked. */
static inline int ktrace_find_(const char *name, void **cache, void *function)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!found) {
        int saved_errno = errno;
        found = dlsym(NULL, name); /* RTLD_DEFAULT, which strict C modes hide. */
        if (!found) {
            dlerror();
            found = cache;
        }
        __atomic_store_n(cache, found, __ATOMIC_RELAXED);
        errno = saved_errno;
    }
    __builtin_memcpy(function, &found, sizeof found);
    return found != cache;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define KTRACE_FUNCTION_(type, name, parameters, arguments)                     \
    static inline type name parameters                                          \
    {                                                                           \
        static void *cache;                                                     \
        type(*function) parameters;                                             \
        return ktrace_find_(#name, &cache, &function) ? function arguments : 0; \
    }
#define KTRACE_PROCEDURE_(name, parameters, arguments) \
    static inline void name parameters                 \
    {                                                  \
        static void *cache;                            \
        void(*function) parameters;                    \
        if (ktrace_find_(#name, &cache, &function))    \
            function arguments;                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

/* Each entry below is: the result if there is one, the name, the parameters, and their names. */

/* The library's KTRACE_API_VERSION, so 0 tells that it is not loaded. */
KTRACE_FUNCTION_(int, ktrace_api_version, (void), ())

/* Resume or pause recording, for all threads. */
KTRACE_PROCEDURE_(ktrace_enable, (void), ())
KTRACE_PROCEDURE_(ktrace_disable, (void), ())
KTRACE_FUNCTION_(int, ktrace_is_enabled, (void), ())

/* Forgets all calls so far, including kernels and timers that are still running. */
KTRACE_PROCEDURE_(ktrace_reset, (void), ())

/* Copies up to `capacity` rows, the largest total first, and returns how many there are in all.
 * Pass sizeof(struct ktrace_row) as `row_bytes`. It does not wait for the GPU. */
KTRACE_FUNCTION_(size_t, ktrace_snapshot,
                 (struct ktrace_row * rows, size_t capacity, size_t row_bytes),
                 (rows, capacity, row_bytes))

/* Writes a report now. `path` is as in KTRACE_OUTPUT; NULL means those files. Returns 0, or the
 * errno value of what failed. */
KTRACE_FUNCTION_(int, ktrace_write_report, (const char *path), (path))

/* Prints the table on stderr: now, or on every Nth call of ktrace_log_periodically(). N is 60 until
 * it is set, and 0 means every call. */
KTRACE_PROCEDURE_(ktrace_log, (void), ())
KTRACE_PROCEDURE_(ktrace_log_periodically, (void), ())
KTRACE_PROCEDURE_(ktrace_set_log_period, (uint32_t calls), (calls))

/* Times CPU work. Give what start returned to stop, on any thread; stop records the time under the
 * name, and returns it. `work` may be NULL. */
KTRACE_FUNCTION_(uint64_t, ktrace_timer_start, (void), ())
KTRACE_FUNCTION_(uint64_t, ktrace_timer_stop,
                 (uint64_t timer, const char *name, const struct ktrace_work *work),
                 (timer, name, work))

/* Records a time that the program measured. `backend` says what ran it, such as "avx2"; each has a
 * row of its own. It and `work` may be NULL. */
KTRACE_PROCEDURE_(ktrace_record,
                  (const char *name, const char *backend, uint64_t duration_ns,
                   const struct ktrace_work *work),
                  (name, backend, duration_ns, work))

/* Open and close a scope around what this thread launches, records or times. */
KTRACE_PROCEDURE_(ktrace_push, (const char *name), (name))
KTRACE_PROCEDURE_(ktrace_pop, (void), ())

/* The innermost scope of this thread's calls until the next tag. NULL removes it. */
KTRACE_PROCEDURE_(ktrace_tag, (const char *name), (name))

/* Ends a frame or step. */
KTRACE_PROCEDURE_(ktrace_frame, (void), ())

/* The work of this thread's next CUDA launch or recorded Vulkan dispatch. NULL takes it back. */
KTRACE_PROCEDURE_(ktrace_declare_work, (const struct ktrace_work *work), (work))

/* What efficiency is measured against, in GFLOP/s and GB/s. 0 is unknown. */
KTRACE_PROCEDURE_(ktrace_set_peak, (enum ktrace_processor processor, double gflops, double gbps),
                  (processor, gflops, gbps))

#if defined(KTRACE_EMPTY_) && defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
#undef KTRACE_EMPTY_
#undef KTRACE_FUNCTION_
#undef KTRACE_PROCEDURE_

/* How many workgroups cover the items; 0 when either argument is. It works without the library,
 * and with KTRACE_DISABLE. */
static inline uint64_t ktrace_workgroups(uint64_t items, uint64_t group_size)
{
    return items && group_size ? (items - 1) / group_size + 1 : 0;
}

#ifdef __cplusplus
namespace ktrace
{

/* A scope that lasts as long as this object. */
struct scope {
    explicit scope(const char *name)
    {
        ktrace_push(name);
    }
    ~scope()
    {
        ktrace_pop();
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
};

} // namespace ktrace
#endif

#endif
