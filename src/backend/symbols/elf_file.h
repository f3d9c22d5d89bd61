/* Reads an object's symbols and data from its file, with libelf. Any thread. */
#pragma once

#include "base/base.h"

enum { KT_BUILD_ID_BYTES = 64 };

/* The executable or a library, as it was loaded. Never changed or freed. */
struct kt_object {
    const char *name; /* Without its folder. */
    uint8_t build_id[KT_BUILD_ID_BYTES];
    size_t build_id_bytes; /* 0 when it has none. */
    uint64_t build_id_address;
    uintptr_t bias, start, end;
    bool is_ktrace, is_vulkan_plumbing;
    char path[];
};

struct kt_elf_file;
struct kt_elf_names;

struct kt_symbol {
    uint64_t address, bytes;
    bool is_function;
    struct kt_elf_file *file; /* For kt_elf_read(). */
    const struct kt_elf_names *names;
    uint32_t name_at;
};

/* Loads libelf, the first time. It calls the dynamic linker, so keep it on the program's threads.
 */
void kt_elf_prepare(void);

/* The text of the note "no-libelf" once symbols were wanted and libelf is missing; else NULL. */
const char *kt_symbols_problem(void);

/* Calls `visit` for each function and variable in .dynsym and .symtab, and in the separate debug
 * file if there is one, so some come twice. The symbol is valid only during the call. Visits
 * nothing when the file is unreadable or no longer the one that was loaded. */
void kt_elf_symbols(const struct kt_object *object,
                    void (*visit)(const struct kt_symbol *symbol, void *context), void *context);

/* Reads it from the file. The caller frees it. NULL when it has none. */
char *kt_elf_name(const struct kt_symbol *symbol);

/* False unless the file holds all of these bytes. */
bool kt_elf_read(struct kt_elf_file *file, uint64_t address, void *data, size_t bytes);

/* Held by a report while it names things. It guards every cache of names, and is taken before the
 * locks of shader naming and of core. */
void kt_symbols_lock(void);
void kt_symbols_unlock(void);
