/* What all of the fake driver shares: entering a call, handles, settings and contexts.
 * One lock guards everything, but for the fields marked atomic. */
#pragma once

#ifdef EXPORTED_NAMES
#include "api/api.h"
#else
#include "api/types.h"
/* The exported functions, which print_entries.c writes, call these. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define FUNCTION(name, revision, version, parameters) \
    CUresult name##revision parameters __asm__("inner_" #name #revision);
#define STREAMED(name, revision, version, suffix, parameters) \
    FUNCTION(name, revision, version, parameters)             \
    FUNCTION(name, revision##suffix, version, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */
#include "api/functions.inc"
#endif

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define TRY(call)                \
    do {                         \
        CUresult tried = (call); \
        if (tried)               \
            return tried;        \
    } while (0)

#define LIST(type)          \
    struct {                \
        type *items;        \
        size_t count, room; \
    }

#define APPEND(list, item)                                                 \
    do {                                                                   \
        (list).items = make_room((list).items, (list).count, &(list).room, \
                                 sizeof(__typeof__(*(list).items)));       \
        (list).items[(list).count++] = (item);                             \
    } while (0)

/* Both end the process when there is no memory. */
void *make_room(void *items, size_t count, size_t *room, size_t item_bytes);
void *zeroed(size_t bytes);

/* Says what a real driver might not have caught, and aborts. */
_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* README.md describes these. They are read once, as the library loads. */
struct settings {
    int devices;
    unsigned capability; /* 90 for 9.0. */
    unsigned queues;
    bool launch_blocking, launch_drains, no_memory_operations, lock_free, no_reuse;
    uint64_t fail_call, fail_from;
    const char *fail_function, *log, *error_log;
    bool watching; /* Some setting needs to see each of the profiler's calls. */
};
extern struct settings settings;
extern const int driver_version;

enum { MAX_DEVICES = 8, MAX_CONTEXT_DEPTH = 8, MAX_QUEUES = 32 };

/* What keeps a thread from opening its gate. It outlives the thread. */
struct obstacle {
    atomic_bool at_lock;
    bool waits; /* For the device, since this time: */
    uint64_t since_ns;
};

struct thread {
    CUcontext contexts[MAX_CONTEXT_DEPTH];
    int depth;
    uint64_t id; /* 0 until its first locked call. */
    CUstreamCaptureMode capture_mode;
    CUstream captured_own_stream; /* Its per-thread stream, if that ever joined a capture. */
    uint64_t unqueued_ns;         /* The length of its last lock-free launch. */
    struct obstacle *obstacle;
    const char *announced; /* The function that the program is about to call. */
    const void *caller;    /* The return address of its latest call. */
    const char *function;  /* The call that it is in, */
    bool profiler;         /* and whether the profiler makes it on its own account. */
};
extern _Thread_local struct thread thread __attribute__((tls_model("initial-exec")));

/* Calls */

struct call {
    CUresult refusal;
    int saved_errno;
};

struct call call_enter(const char *function, bool may_be_profilers);
void call_leave(struct call *call);
/* Uses up the announcement. */
bool is_announced(const char *function);
/* Writes to CUDA_LOG_FILE, and returns the error. */
CUresult log_error(const char *function, CUresult error);
void driver_lock(void);
void driver_unlock(void);
/* Whether a call may do without ENTER: the driver is up, and nobody watches the calls. */
extern atomic_bool shortcuts_allowed;

/* Holds the lock until the function returns. The profiler also forwards the program's calls, so a
 * return address in it makes a call its own only if the condition holds too. */
#define ENTER_IF(may_be_profilers)                          \
    struct call call __attribute__((cleanup(call_leave))) = \
        call_enter(__func__, may_be_profilers);             \
    TRY(call.refusal)
#define ENTER() ENTER_IF(!is_announced(__func__))
#define ENTER_ON(handle) ENTER_IF(is_profilers(handle))
#define ENTER_FORWARDED() ENTER_IF(false)

/* Defines a function, and its twin in which stream 0 is the thread's own. Each has a `stream`. */
#define WITH_TWIN(name, suffix, parameters, ...)         \
    CUresult name parameters                             \
    {                                                    \
        stream = stream ? stream : CU_STREAM_LEGACY;     \
        __VA_ARGS__                                      \
    }                                                    \
    CUresult name##suffix parameters                     \
    {                                                    \
        stream = stream ? stream : CU_STREAM_PER_THREAD; \
        __VA_ARGS__                                      \
    }

/* Handles */

enum kind { CONTEXT, STREAM, EVENT, MODULE, KERNEL, GRAPH, NODE, EXECUTABLE, KIND_COUNT };

/* The start of everything that a handle points to. Its memory is never given back. */
struct object {
    enum kind kind;
    bool alive, profilers;
    uint64_t serial;   /* Tells it from earlier objects with the same handle. */
    CUcontext context; /* May be NULL. */
    struct object *next_of_kind, *next_free;
};

extern const char *const kind_names[KIND_COUNT];

/* All zero after its start. */
void *object_new(enum kind kind, size_t bytes, CUcontext context);
void object_free(void *handle);
/* An error for NULL or for another kind of handle; a destroyed one is a misuse. Needs no lock. */
CUresult object_check(const void *handle, enum kind kind);
/* The live object of this kind after `previous`, which may be NULL or just destroyed. */
void *object_next(enum kind kind, const void *previous);
bool is_profilers(const void *handle);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define EACH(type, name, kind) \
    for (type name = object_next(kind, NULL); name; name = object_next(kind, name))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Contexts */

/* A hardware queue, which streams share. queue.c says what holds it up. */
struct queue {
    struct operation *barrier; /* No later command starts before this ends. */
    LIST(struct operation *) commands;
    size_t retired; /* Of the commands. */
};

/* A green context has only its object, whose context is the primary one, and its device. */
struct CUctx_st {
    struct object object;
    CUdevice device;
    bool primary;
    atomic_bool active;
    atomic_int blocking_captures;
    CUresult fault;
    CUstream legacy;
    _Alignas(64) int retains;
    unsigned local_bytes;
    uint64_t unrun, last_end_ns; /* Of its operations. */
    uint64_t fault_ns;
    uint64_t instantiated_nodes;
    unsigned streams_made, unused_uploads;
    struct operation *orphan;          /* The last work of the stream destroyed last. */
    struct operation *blocking_orphan; /* Of the destroyed streams that the legacy one awaits. */
    struct queue queues[MAX_QUEUES];
};

/* The primary context for a green one, and else the context itself. */
static inline CUcontext context_home(CUcontext context)
{
    return context->object.context ? context->object.context : context;
}

/* The thread's current context if that is a green one, or NULL. */
CUcontext context_green(void);
CUresult primary_retain(CUcontext *context, CUdevice device);
CUresult primary_release(CUdevice device);
void context_free(CUcontext context);
/* The home of the thread's context, or the error that a call needing one gives. Needs no lock. */
CUresult context_peek(CUcontext *context);
/* The same, and the sticky error of a kernel that trapped. */
CUresult context_current(CUcontext *context);
CUresult context_fault(CUcontext context);
CUresult device_check(CUdevice device);

/* Each destroys its part of a context that ends. */
void streams_end(CUcontext context);
void queues_end(CUcontext context);
void events_end(CUcontext context);
void modules_end(CUcontext context);
void memory_end(CUcontext context);

/* Memory */

/* The bytes behind a device address, or NULL when the device cannot reach all of them. */
void *memory_at(CUdeviceptr address, size_t bytes);
/* The type is 0 for pageable memory. */
struct memory_kind {
    unsigned type;
    bool managed;
    CUdevice device;
};
struct memory_kind memory_kind(CUdeviceptr address);
void memory_make_managed(CUdeviceptr address);
CUresult memory_allocate(CUdeviceptr *address, CUcontext context, size_t bytes);
/* Aborts if a fork would take from the parent a page that the profiler registered. */
void memory_check_fork(void);

/* A device's memory is finite. What an executable gives back is free, but not shown as free. */
CUresult footprint_take(CUdevice device, size_t bytes);
void footprint_return(CUdevice device, size_t bytes);
CUresult footprint_take_executable(CUdevice device, size_t nodes, bool profilers);
void footprint_return_executable(CUdevice device, size_t nodes, bool profilers);
/* A node of a graph comes or goes. */
void footprint_count_node(int change, bool profilers);
/* The most that the profiler's graphs and executables would have taken on a real driver. */
struct footprint {
    size_t device_bytes, host_bytes;
};
struct footprint footprint_peak(void);

static inline void *host_address(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}
