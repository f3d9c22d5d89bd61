#include "backend/vulkan/naming/spirv.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void check_name(const char *name)
{
    if (name && (!name[0] || strlen(name) > KT_SPIRV_NAME_BYTES))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct kt_spirv spirv;

    kt_spirv_read(&spirv, data, bytes);
    check_name(spirv.source);
    for (size_t i = 0; i < spirv.entry_count; i++)
        check_name(spirv.entries[i].name);
    for (size_t i = 0; i < KT_SPIRV_FUNCTIONS; i++)
        check_name(spirv.functions[i]);
    for (size_t i = 0; i < spirv.constant_count; i++) {
        const struct kt_spirv_constant *constant = &spirv.constants[i];
        check_name(constant->name);
        if (constant->bits < 1 || constant->bits > 64 || !kt_spirv_constant(&spirv, constant->id))
            abort();
    }
    kt_spirv_free(&spirv);
    return 0;
}
