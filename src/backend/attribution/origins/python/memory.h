/* Reads the interpreter's objects without its help. What cannot be read comes back as zeros. */
#pragma once

#include "backend/attribution/origins/python/runtime.h"

#include <string.h>

enum { KT_PYTHON_BLOCK_BYTES = 2048, KT_PYTHON_BLOCKS = 16 };

/* One thread's. A look mostly needs the blocks that the last one did, so its first read asks for
 * all of those in one system call. */
struct kt_python_memory {
    const struct kt_python *python;
    /* The memory may be freed meanwhile, so it is read by a system call that fails where a load
     * would crash. */
    bool may_go;
    bool has_failed;
    bool is_stale;
    uint32_t count, used; /* `used` has a bit for each block that this look has read. */
    uintptr_t addresses[KT_PYTHON_BLOCKS];
    char blocks[KT_PYTHON_BLOCKS][KT_PYTHON_BLOCK_BYTES];
};

void kt_python_memory_init(struct kt_python_memory *memory, const struct kt_python *python);

/* Before each look. */
static inline void kt_python_memory_expire(struct kt_python_memory *memory)
{
    memory->is_stale = true;
}

KT_APART void kt_python_read_safely(struct kt_python_memory *memory, uintptr_t address, void *copy,
                                    size_t bytes);

/* Where the bytes can be read: in place, or else in `room`. */
static inline const char *kt_python_view(struct kt_python_memory *memory, uintptr_t address,
                                         char *room, size_t bytes)
{
    if (!memory->may_go)
        return (const char *)address;
    kt_python_read_safely(memory, address, room, bytes);
    return room;
}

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

struct kt_python_characters {
    uintptr_t start;
    size_t count, width;
};

/* Anything but a string has none. */
struct kt_python_characters kt_python_characters(struct kt_python_memory *memory, uintptr_t string);

/* Copies a string as UTF-8, or as much of its end as fits. Anything else gives "". */
void kt_python_string(struct kt_python_memory *memory, uintptr_t string, char *text, size_t room);
