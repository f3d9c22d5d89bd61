#include "backend/vulkan/naming/compiled.h"

#include "backend/vulkan/naming/spirv.h"
#include "base/map.h"
#include "core/live/kernels.h"
#include "core/live/lock.h"
#include "core/model/bounds.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct kt_map names;

/* The compiler demands a name, so a program that has none passes one of these. */
static bool is_placeholder(const char *name)
{
    static const char *const stems[] = {"",           "input",  "main", "shader",
                                        "shader_src", "source", "src"};
    size_t bytes = strcspn(name, ".");

    for (size_t i = 0; i < KT_LENGTH(stems); i++)
        if (strlen(stems[i]) == bytes && strncasecmp(name, stems[i], bytes) == 0)
            return true;
    return false;
}

void kt_compiled_add(const char *file, const void *code, size_t bytes)
{
    const char *name = kt_spirv_file_name(file);
    uint64_t hashes[KT_SPIRV_PARTS];
    if (is_placeholder(name) || !kt_spirv_has_magic(code, bytes))
        return;
    kt_spirv_hash(code, bytes, hashes);

    char *copy = kt_copy_name(name);
    kt_core_lock();
    bool kept = copy && names.count < KT_MAX_KERNELS && !kt_compiled_name(hashes[KT_SPIRV_WHOLE]) &&
                kt_map_put(&names, hashes[KT_SPIRV_WHOLE], copy);
    kt_core_unlock();
    if (!kept)
        free(copy);
}

const char *kt_compiled_name(uint64_t hash)
{
    return kt_map_get(&names, hash);
}
