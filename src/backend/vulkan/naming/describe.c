#include "backend/vulkan/naming/naming.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void kt_shaders_describe(struct kt_profile *profile)
{
    kt_naming_lock();
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *kernel = &profile->kernels[i];
        const struct kt_shader_row *row = kt_shader_row_of(kernel->id);
        if (!row || !row->shader)
            continue;
        const char *given = row->shared ? row->shared_name : kt_shader_debug_name(row->shader);
        char *name;
        if ((given ? asprintf(&name, "%s", given)
                   : asprintf(&name, "%s #%08" PRIx64, row->shader->entry_point,
                              row->shader->module->spirv.hashes[KT_SPIRV_WHOLE] >> 32)) < 0)
            continue;
        free(kernel->name);
        kernel->name = name;
    }
    kt_naming_unlock();
}
