#include "backend/vulkan/naming/variants.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double float_from_bits(uint64_t value, uint32_t bits)
{
    if (bits == 16) {
        int exponent = (int)(value >> 10 & 0x1f);
        double fraction = (double)(value & 0x3ff) + (exponent ? 1024 : 0);
        double size = exponent == 0x1f ? INFINITY : ldexp(fraction, (exponent ? exponent : 1) - 25);
        return value >> 15 ? -size : size;
    }
    union {
        uint64_t value;
        float narrow;
        double wide;
    } as = {value};
    return bits == 32 ? as.narrow : as.wide;
}

static void write_constant(FILE *out, const struct kt_spirv_constant *constant, uint64_t value)
{
    uint64_t sign = UINT64_C(1) << (constant->bits - 1);

    if (constant->name)
        fprintf(out, "%s=", constant->name);
    else
        fprintf(out, "id%" PRIu32 "=", constant->id);
    if (constant->type == KT_SPIRV_BOOL)
        fputs(value ? "true" : "false", out);
    else if (constant->type == KT_SPIRV_FLOAT)
        fprintf(out, "%.7g", float_from_bits(value, constant->bits));
    else if (constant->type == KT_SPIRV_SIGNED)
        fprintf(out, "%" PRId64, (int64_t)((value ^ sign) - sign));
    else
        fprintf(out, "%" PRIu64, value);
}

static uint64_t value_in(const struct kt_shader *shader, const struct kt_spirv_constant *constant)
{
    return kt_shader_constant(shader, constant->id, constant->value);
}

static char *list_constants(const struct kt_shader *shader, const bool *differs)
{
    const struct kt_spirv *spirv = &shader->module->spirv;
    char *text = NULL;
    size_t bytes, written = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;

    for (size_t i = 0; i < spirv->constant_count; i++) {
        if (!differs[i])
            continue;
        fputs(written++ ? ", " : " [", out);
        write_constant(out, &spirv->constants[i], value_in(shader, &spirv->constants[i]));
    }
    fputc(']', out);
    if (fclose(out) == 0 && written)
        return text;
    free(text);
    return NULL;
}

void kt_shaders_differences(const struct kt_shader *const *shaders, size_t count, char **texts)
{
    const struct kt_spirv *spirv = &shaders[0]->module->spirv;
    bool *differs = calloc(spirv->constant_count + 1, sizeof *differs);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);

    for (size_t i = 0; differs && i < spirv->constant_count; i++)
        for (size_t other = 1; other < count && !differs[i]; other++)
            differs[i] = value_in(shaders[other], &spirv->constants[i]) !=
                         value_in(shaders[0], &spirv->constants[i]);
    for (size_t i = 0; i < count; i++) {
        /* A copy of the module that ran out of memory may list other constants. */
        bool alike = shaders[i]->module->spirv.constant_count == spirv->constant_count;
        texts[i] = differs && alike ? list_constants(shaders[i], differs) : NULL;
    }
    uselocale(before);
    if (plain)
        freelocale(plain);
    free(differs);
}
