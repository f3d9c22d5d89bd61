/* Reads what names a shader out of SPIR-V. The code may be damaged or unaligned: nothing outside
 * it is read, and the work is linear in its size. Any thread. */
#pragma once

#include "base/base.h"

enum { KT_SPIRV_FUNCTIONS = 8, KT_SPIRV_NAME_BYTES = 1024 };

/* Hashes of less and less of a module, so that one patched at run time still finds its array. */
enum kt_spirv_part {
    KT_SPIRV_WHOLE,
    KT_SPIRV_FROM_TYPES,
    KT_SPIRV_FROM_FUNCTIONS,
    KT_SPIRV_PARTS,
};

enum kt_spirv_type { KT_SPIRV_UNSIGNED, KT_SPIRV_SIGNED, KT_SPIRV_FLOAT, KT_SPIRV_BOOL };

struct kt_spirv_constant {
    uint32_t id; /* Its SpecId. */
    enum kt_spirv_type type;
    uint32_t bits;
    uint64_t value; /* The default, with zeros above its bits. */
    char *name;     /* May be NULL. */
};

struct kt_spirv_size {
    uint32_t value; /* 0 when unknown. */
    bool specialized;
    uint32_t constant_id;
};

struct kt_spirv_entry {
    char *name;
    bool is_compute;
    struct kt_spirv_size local_size[3];
};

struct kt_spirv {
    uint64_t hashes[KT_SPIRV_PARTS]; /* 0 for a part that is missing. */
    struct kt_spirv_entry *entries;
    size_t entry_count;
    struct kt_spirv_constant *constants; /* Sorted by id. */
    size_t constant_count;
    char *source;                        /* The source file without its folder; may be NULL. */
    char *functions[KT_SPIRV_FUNCTIONS]; /* The largest first, no entry point; then NULLs. */
};

bool kt_spirv_has_magic(const void *code, size_t bytes);
void kt_spirv_hash(const void *code, size_t bytes, uint64_t hashes[KT_SPIRV_PARTS]);

/* False when there is no memory. Either way, the caller frees the result. */
bool kt_spirv_read(struct kt_spirv *spirv, const void *code, size_t bytes);
void kt_spirv_free(struct kt_spirv *spirv);

/* NULL when the module declares none with this id. */
const struct kt_spirv_constant *kt_spirv_constant(const struct kt_spirv *spirv, uint32_t id);

/* The end of the path, after any folders of Unix or Windows. */
const char *kt_spirv_file_name(const char *path);
