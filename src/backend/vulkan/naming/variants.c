#include "backend/vulkan/naming/variants.h"

#include <float.h>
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

/* With the fewest digits that tell it from every other number of its size. */
static void write_float(FILE *out, uint64_t value, uint32_t bits)
{
    double number = float_from_bits(value, bits);
    char text[32];

    for (int digits = 6; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (bits == 16 || (bits == 32 ? strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    fputs(text, out);
}

/* A constant may be declared several times, and each may have a name. The workgroup's have none. */
static const char *name_of(const struct kt_spirv *spirv, const struct kt_spirv_constant *first)
{
    static const char *const axes[] = {"local_size_x", "local_size_y", "local_size_z"};
    const struct kt_spirv_constant *end = spirv->constants + spirv->constant_count;

    for (const struct kt_spirv_constant *each = first; each < end && each->id == first->id; each++)
        if (each->name)
            return each->name;
    for (size_t i = 0; i < spirv->entry_count; i++) {
        const struct kt_spirv_size *size = spirv->entries[i].local_size;
        for (size_t axis = 0; axis < KT_LENGTH(axes); axis++)
            if (size[axis].specialized && size[axis].constant_id == first->id)
                return axes[axis];
    }
    return NULL;
}

static void write_constant(FILE *out, const struct kt_spirv *spirv,
                           const struct kt_spirv_constant *constant, uint64_t value)
{
    uint64_t sign = UINT64_C(1) << (constant->bits - 1);
    const char *name = name_of(spirv, constant);

    if (name)
        fprintf(out, "%s=", name);
    else
        fprintf(out, "id%" PRIu32 "=", constant->id);
    if (constant->type == KT_SPIRV_BOOL)
        fputs(value ? "true" : "false", out);
    else if (constant->type == KT_SPIRV_FLOAT)
        write_float(out, value, constant->bits);
    else if (constant->type == KT_SPIRV_SIGNED)
        fprintf(out, "%" PRId64, (int64_t)((value ^ sign) - sign));
    else
        fprintf(out, "%" PRIu64, value);
}

struct variants {
    const struct kt_shader *const *shaders;
    size_t count;
};

static bool differs(struct variants variants, uint32_t id, uint64_t fallback)
{
    uint64_t first = kt_shader_constant(variants.shaders[0], id, fallback);
    for (size_t i = 1; i < variants.count; i++)
        if (kt_shader_constant(variants.shaders[i], id, fallback) != first)
            return true;
    return false;
}

/* Stores the first declaration of each constant that differs. Returns how many. */
static size_t find_differences(struct variants variants, const struct kt_spirv_constant **found)
{
    const struct kt_spirv *spirv = &variants.shaders[0]->module->spirv;
    size_t count = 0;

    for (size_t i = 0; i < spirv->constant_count; i++) {
        const struct kt_spirv_constant *each = &spirv->constants[i];
        if ((i == 0 || each[-1].id != each->id) && differs(variants, each->id, each->value))
            found[count++] = each;
    }
    return count;
}

/* Closes the list. NULL when it is empty. */
static char *finish(FILE *out, char **text, size_t written)
{
    fputc(']', out);
    if (fclose(out) == 0 && written)
        return *text;
    free(*text);
    return NULL;
}

static char *list_declared(const struct kt_shader *shader, const struct kt_spirv *spirv,
                           const struct kt_spirv_constant *const *constants, size_t count)
{
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;

    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : " [", out);
        write_constant(out, spirv, constants[i],
                       kt_shader_constant(shader, constants[i]->id, constants[i]->value));
    }
    return finish(out, &text, count);
}

/* Without the code, nothing is known of a constant but its id and the bits that it was given. */
static char *list_given(const struct kt_shader *shader, struct variants variants)
{
    char *text = NULL;
    size_t bytes, written = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;

    for (size_t i = 0; i < shader->override_count; i++) {
        const struct kt_specialization *given = &shader->overrides[i];
        if (differs(variants, (uint32_t)given->id, ~given->value))
            fprintf(out, "%sid%" PRIu64 "=%" PRIu64, written++ ? ", " : " [", given->id,
                    given->value);
    }
    return finish(out, &text, written);
}

void kt_shaders_differences(const struct kt_shader *const *shaders, size_t count, char **texts)
{
    const struct kt_spirv *spirv = &shaders[0]->module->spirv;
    struct variants variants = {shaders, count};
    const struct kt_spirv_constant **found = calloc(spirv->constant_count + 1, sizeof *found);
    size_t found_count = found ? find_differences(variants, found) : 0;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);

    for (size_t i = 0; i < count; i++)
        texts[i] = spirv->entry_count ? list_declared(shaders[i], spirv, found, found_count)
                                      : list_given(shaders[i], variants);
    uselocale(before);
    if (plain)
        freelocale(plain);
    free(found);
}
