/* Reads the interpreter's objects without its help. What cannot be read comes back as zeros. */
#pragma once

#include "backend/attribution/origins/python/runtime.h"

#include <string.h>
#include <sys/types.h>

enum { KT_PYTHON_BLOCK_BYTES = 2048 };

/* For one look at one thread. */
struct kt_python_memory {
    const struct kt_python *python;
    /* The memory may be freed meanwhile, so it is read by a system call that fails where a load
     * would crash. */
    bool may_go;
    bool has_failed;
    pid_t process;
    size_t newer; /* Frames alternate between two stacks, so two blocks are kept. */
    struct kt_python_block {
        uintptr_t address;
        char bytes[KT_PYTHON_BLOCK_BYTES];
    } blocks[2];
};

void kt_python_memory_open(struct kt_python_memory *memory, const struct kt_python *python,
                           bool may_go);

void kt_python_read_safely(struct kt_python_memory *memory, uintptr_t address, void *copy,
                           size_t bytes);

static inline void kt_python_read(struct kt_python_memory *memory, uintptr_t address, void *copy,
                                  size_t bytes)
{
    if (memory->may_go)
        kt_python_read_safely(memory, address, copy, bytes);
    else
        memcpy(copy, (const void *)address, bytes);
}

#define KT_PYTHON_READ(type, memory, address)                    \
    __extension__({                                              \
        type value_;                                             \
        kt_python_read(memory, address, &value_, sizeof value_); \
        value_;                                                  \
    })

static inline uintptr_t kt_python_word(struct kt_python_memory *memory, uintptr_t address)
{
    return KT_PYTHON_READ(uintptr_t, memory, address);
}

/* 0 for no object. */
static inline uintptr_t kt_python_type(struct kt_python_memory *memory, uintptr_t object)
{
    return object ? kt_python_word(memory, object + memory->python->header - sizeof object) : 0;
}

/* Of a string, a tuple or bytes. */
static inline size_t kt_python_length(struct kt_python_memory *memory, uintptr_t object)
{
    return kt_python_word(memory, object + memory->python->header);
}

/* Where the content of bytes starts. */
static inline uintptr_t kt_python_bytes(const struct kt_python_memory *memory, uintptr_t object)
{
    return object + memory->python->header + 2 * sizeof object;
}

/* Copies a string as UTF-8, or as much of its end as fits. Anything else gives "". */
void kt_python_string(struct kt_python_memory *memory, uintptr_t string, char *text, size_t room);
