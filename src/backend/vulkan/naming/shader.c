#include "backend/vulkan/naming/shader.h"

#include "backend/symbols/objects.h"
#include "backend/vulkan/naming/compiled.h"
#include "base/hash.h"
#include "core/live/kernels.h"
#include "core/model/notes.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
atomic_uint kt_naming_renames;

/* For shaders whose code was not given. It is never freed. */
static struct kt_module no_module = {.references = 1};

static atomic_uint shaders_without_code;

static void (*on_create)(uint64_t hash, const void *code, size_t bytes);

void kt_naming_lock(void)
{
    pthread_mutex_lock(&lock);
}

void kt_naming_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Registers after core and before the backends: at a fork, the last to register locks first. */
__attribute__((constructor(102))) static void prepare_for_fork(void)
{
    pthread_atfork(kt_naming_lock, kt_naming_unlock, kt_naming_unlock);
}

void kt_module_on_create(void (*created)(uint64_t hash, const void *code, size_t bytes))
{
    on_create = created;
}

struct kt_module *kt_module_create(const void *code, size_t bytes)
{
    struct kt_module *module = calloc(1, sizeof *module);
    if (!module) {
        kt_note_no_memory();
        return NULL;
    }
    module->references = 1;
    if (!kt_spirv_read(&module->spirv, code, code ? bytes : 0))
        kt_note_no_memory();
    if (!module->spirv.source)
        kt_copy_text(&module->spirv.source, kt_compiled_name(module->spirv.hashes[KT_SPIRV_WHOLE]));
    if (module->spirv.entry_count) {
        module->place = kt_place_of(code);
        if (on_create)
            on_create(module->spirv.hashes[KT_SPIRV_WHOLE], code, bytes);
    }
    return module;
}

void kt_module_release(struct kt_module *module)
{
    if (!module || --module->references)
        return;
    kt_spirv_free(&module->spirv);
    free(module->name);
    free(module);
}

static int compare_overrides(const void *left, const void *right)
{
    const struct kt_specialization *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* Keeps only what changes the shader, so that the way in which it was written makes no new row. */
static void add_override(struct kt_shader *shader, const struct kt_shader_source *source,
                         const struct kt_constant *given)
{
    const struct kt_spirv *spirv = &shader->module->spirv;
    const struct kt_spirv_constant *declared = kt_spirv_constant(spirv, given->id);
    uint64_t value = 0;

    if (!source->constant_data || given->bytes > sizeof value ||
        given->offset + given->bytes > source->constant_bytes)
        return;
    memcpy(&value, (const char *)source->constant_data + given->offset, given->bytes);
    if (declared && declared->type == KT_SPIRV_BOOL)
        value = value != 0;
    if (declared ? value != declared->value : !spirv->entry_count)
        shader->overrides[shader->override_count++] = (struct kt_specialization){given->id, value};
}

uint64_t kt_shader_constant(const struct kt_shader *shader, uint32_t id, uint64_t fallback)
{
    const struct kt_specialization *override =
        bsearch(&(struct kt_specialization){.id = id}, shader->overrides, shader->override_count,
                sizeof *override, compare_overrides);
    return override ? override->value : fallback;
}

static void find_local_size(struct kt_shader *shader)
{
    const struct kt_spirv *spirv = &shader->module->spirv;
    uint32_t size[3] = {0};

    for (size_t i = 0; i < spirv->entry_count; i++) {
        if (!spirv->entries[i].is_compute ||
            strncmp(spirv->entries[i].name, shader->entry_point, KT_SPIRV_NAME_BYTES) != 0)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            struct kt_spirv_size given = spirv->entries[i].local_size[axis];
            size[axis] = given.specialized
                             ? (uint32_t)kt_shader_constant(shader, given.constant_id, given.value)
                             : given.value;
        }
    }
    if (size[0] && size[1] && size[2])
        memcpy(shader->local_size, size, sizeof size);
}

struct kt_shader *kt_shader_create(const struct kt_shader_source *source)
{
    size_t constants = source && source->constants ? source->constant_count : 0;
    struct kt_shader *shader =
        source ? calloc(1, sizeof *shader + constants * sizeof(struct kt_specialization)) : NULL;
    if (shader)
        shader->entry_point = kt_copy_name(source->entry_point ? source->entry_point : "main");
    if (!shader || !shader->entry_point) {
        free(shader);
        kt_note_no_memory();
        return NULL;
    }

    shader->references = 1;
    shader->module = source->module ? source->module : &no_module;
    shader->module->references++;
    shader->ordinal = source->module ? 0 : ++shaders_without_code;
    for (size_t i = 0; i < constants; i++)
        add_override(shader, source, &source->constants[i]);
    qsort(shader->overrides, shader->override_count, sizeof(struct kt_specialization),
          compare_overrides);
    find_local_size(shader);

    void *returns[KT_CREATOR_FRAMES + KT_SPARE_FRAMES];
    size_t frames = (size_t)backtrace(returns, KT_LENGTH(returns));
    kt_places_of_calls(returns, frames, shader->creators, KT_CREATOR_FRAMES);
    return shader;
}

struct kt_shader *kt_shader_copy(const struct kt_shader *original)
{
    size_t override_bytes = original->override_count * sizeof(struct kt_specialization);
    struct kt_shader *shader = calloc(1, sizeof *shader + override_bytes);
    if (!shader || !kt_copy_text(&shader->entry_point, original->entry_point)) {
        free(shader);
        kt_note_no_memory();
        return NULL;
    }
    shader->references = 1;
    shader->module = original->module;
    shader->module->references++;
    shader->ordinal = original->ordinal;
    shader->override_count = original->override_count;
    memcpy(shader->overrides, original->overrides, override_bytes);
    memcpy(shader->creators, original->creators, sizeof shader->creators);

    kt_naming_lock();
    kt_copy_text(&shader->name, original->name);
    kt_naming_unlock();
    return shader;
}

void kt_shader_release(struct kt_shader *shader)
{
    if (!shader || --shader->references)
        return;
    kt_module_release(shader->module);
    free(shader->name);
    free(shader->entry_point);
    free(shader);
}

static void set_name(char **field, const char *name)
{
    char *copy = NULL;
    if (name && name[0] && !(copy = kt_copy_name(name))) {
        kt_note_no_memory();
        return;
    }
    kt_naming_lock();
    free(*field);
    *field = copy;
    kt_naming_renames++;
    kt_naming_unlock();
}

void kt_module_set_name(struct kt_module *module, const char *name)
{
    if (module)
        set_name(&module->name, name);
}

void kt_shader_set_name(struct kt_shader *shader, const char *name)
{
    if (shader)
        set_name(&shader->name, name);
}

const char *kt_shader_debug_name(const struct kt_shader *shader)
{
    return shader->name ? shader->name : shader->module->name;
}

uint64_t kt_shader_variant(const struct kt_shader *shader, const char *debug_name)
{
    bool has_name = debug_name || strcmp(shader->entry_point, "main") != 0;
    uint64_t hash =
        kt_hash(shader->overrides, shader->override_count * sizeof(struct kt_specialization),
                has_name ? 0 : shader->ordinal);
    return kt_hash_text(debug_name ? debug_name : "", kt_hash_text(shader->entry_point, hash));
}

uint64_t kt_shader_hash(const struct kt_shader *shader)
{
    uint64_t variant = kt_shader_variant(shader, NULL);
    return kt_hash(&variant, sizeof variant, shader->module->spirv.hashes[KT_SPIRV_WHOLE]);
}

const char *kt_shader_code_name(const struct kt_shader *shader)
{
    bool is_main = !shader->entry_point[0] || strcmp(shader->entry_point, "main") == 0;
    return is_main ? shader->module->spirv.source : shader->entry_point;
}
