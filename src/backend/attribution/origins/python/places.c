#include "backend/attribution/origins/python/places.h"

#include "backend/attribution/origins/memo.h"
#include "backend/attribution/origins/table.h"
#include "base/hash.h"
#include "core/model/origins.h"

enum { NAME_BYTES = 128, MOST_BYTES_TO_CHECK = 240 }; /* xxHash slows down past that. */
/* In a PyTypeObject, from the end of its PyObject. */
enum { TYPE_NAME = 8, TYPE_BASE = 240 };

static struct kt_table places = KT_TABLE(KT_MAX_PYTHON_PLACES);
static struct kt_table classes = KT_TABLE(KT_MAX_PYTHON_CLASSES);

static const struct {
    const char *function, *path; /* NULL is any. */
    enum kt_role role;
} roles[] = {
    {"closure", NULL, KT_ROLE_CLOSURE},
    {NULL, "/torch/optim/", KT_ROLE_OPTIMIZER},
    {NULL, "/torch/nn/utils/clip_grad.py", KT_ROLE_OPTIMIZER},
    {"step", NULL, KT_ROLE_MAYBE_OPTIMIZER},
    {"forward", NULL, KT_ROLE_MODULE},
    {"__call__", NULL, KT_ROLE_MODULE},
    /* PyTorch's __call__, which also runs the module's hooks. */
    {"_wrapped_call_impl", NULL, KT_ROLE_MODULE},
    {"apply", "torch/autograd/", KT_ROLE_NODE},
    {"_engine_run_backward", NULL, KT_ROLE_BACKWARD},
    {"backward", NULL, KT_ROLE_BACKWARD},
    {"grad", "torch/autograd/", KT_ROLE_BACKWARD},
};

/* What a code object points to. Hashed as bytes. */
struct code {
    uintptr_t address, instruction, file, name, lines, first_line;
};

static bool takes_self(uintptr_t code, struct kt_python_memory *memory)
{
    const struct kt_python_layout *at = memory->python->layout;
    uintptr_t names = kt_python_word(memory, code + at->code.local_names);
    char first[sizeof "_self"] = "";

    if (names && kt_python_length(memory, names))
        kt_python_string(memory, kt_python_word(memory, names + at->tuple_items), first,
                         sizeof first);
    return strcmp(first, "self") == 0;
}

static enum kt_role role_of(const struct kt_python_place *place, bool has_self)
{
    const char *dot = strrchr(place->function, '.'), *function = dot ? dot + 1 : place->function;

    if (place->file->rank != KT_FILE_OWN && has_self && strcmp(function, "__call__") == 0)
        return KT_ROLE_MAYBE_MODULE;
    for (size_t i = 0; i < KT_LENGTH(roles); i++)
        if ((!roles[i].function || strcmp(function, roles[i].function) == 0) &&
            (!roles[i].path || strstr(place->file->path, roles[i].path)) &&
            (has_self || roles[i].role < KT_ROLE_MODULE))
            return roles[i].role;
    return KT_ROLE_NONE;
}

/* After a graph break, torch.compile runs the rest of F as torch_dynamo_resume_in_F_at_LINE. */
static void undo_resume(char *function)
{
    static const char prefix[] = "torch_dynamo_resume_in_";
    char *name = strstr(function, prefix), *end = NULL;

    for (char *at = name; at && (at = strstr(at + 1, "_at_"));)
        end = at;
    if (end && end >= name + strlen(prefix)) {
        *end = '\0';
        memmove(name, name + strlen(prefix), strlen(name + strlen(prefix)) + 1);
        undo_resume(function);
    }
}

/* The line says where it is, so "make.<locals>.step" is only "step". */
static void drop_outer_functions(char *function)
{
    static const char locals[] = "<locals>.";

    for (const char *at; (at = strstr(function, locals));)
        memmove(function, at + strlen(locals), strlen(at + strlen(locals)) + 1);
}

static KT_RARE uint32_t read_place(const struct kt_python_frame *frame, const struct code *code,
                                   struct kt_python_memory *memory)
{
    char path[KT_PYTHON_PATH_BYTES];
    union {
        struct kt_python_place place;
        char room[sizeof(struct kt_python_place) + NAME_BYTES];
    } made = {.place.line = kt_python_frame_line(frame, memory)};
    struct kt_python_place *place = &made.place;

    kt_python_string(memory, code->file, path, sizeof path);
    kt_python_string(memory, code->name, place->function, NAME_BYTES);
    drop_outer_functions(place->function);
    undo_resume(place->function);
    bool has_self = takes_self(code->address, memory);
    if (!place->line || !path[0] || memory->has_failed || !(place->file = kt_python_file(path)))
        return 0;
    place->role = role_of(place, has_self);

    size_t bytes = sizeof *place + strlen(place->function) + 1;
    uint64_t hash = kt_hash(&made, bytes, 0);
    if (place->file->is_generated && kt_table_is_half_full(&places))
        return kt_table_find(&places, hash);
    return kt_table_intern(&places, hash, &made, bytes);
}

/* Hashes the length and the end. */
static uint64_t hash_bytes(uintptr_t start, size_t length, struct kt_python_memory *memory,
                           uint64_t hash)
{
    char room[MOST_BYTES_TO_CHECK];
    size_t bytes = length < sizeof room ? length : sizeof room;
    return kt_hash(kt_python_view(memory, start + length - bytes, room, bytes), bytes,
                   hash + length);
}

static uint64_t hash_string(uintptr_t string, struct kt_python_memory *memory, uint64_t hash)
{
    struct kt_python_characters all = kt_python_characters(memory, string);
    return hash_bytes(all.start, all.count * all.width, memory, hash);
}

static uint64_t hash_content(const struct code *code, struct kt_python_memory *memory,
                             uint64_t hash)
{
    hash = hash_string(code->file, memory, hash_string(code->name, memory, hash));
    return hash_bytes(kt_python_bytes(memory, code->lines), kt_python_length(memory, code->lines),
                      memory, hash);
}

static struct code read_code(const struct kt_python_frame *frame, struct kt_python_memory *memory)
{
    const struct kt_python_layout *at = memory->python->layout;

    return (struct code){frame->code,
                         frame->instruction,
                         kt_python_word(memory, frame->code + at->code.file),
                         kt_python_word(memory, frame->code + at->code.name),
                         kt_python_word(memory, frame->code + at->code.lines),
                         KT_PYTHON_READ(uint32_t, memory, frame->code + at->code.first_line)};
}

/* Code that is made again and again, as by exec(), gets all the addresses of the last. Without a
 * version, only its content tells it apart. */
static KT_APART const struct kt_python_place *find_place(const struct kt_python_frame *frame,
                                                         struct kt_python_memory *memory,
                                                         uint64_t key, bool has_version)
{
    struct code code = read_code(frame, memory);
    if (!code.lines)
        return NULL;

    uint64_t by_content = has_version ? key : hash_content(&code, memory, key);
    uint32_t number = kt_memo_get(by_content);
    if (!number && (number = read_place(frame, &code, memory))) {
        const struct kt_python_place *place = places.items[number];
        kt_memo_put(place->file->is_installed ? key : by_content, number);
    }
    return places.items[number];
}

const struct kt_python_place *kt_python_place_of(const struct kt_python_frame *frame,
                                                 struct kt_python_memory *memory,
                                                 struct kt_python_hint *hint)
{
    uint16_t version_at = memory->python->layout->code.version;
    if (kt_python_type(memory, frame->code) != memory->python->code_type)
        return NULL;

    uint64_t key,
        version = version_at ? KT_PYTHON_READ(uint32_t, memory, frame->code + version_at) : 0;
    if (version) {
        uint64_t parts[] = {frame->code, frame->instruction, version};
        key = kt_hash(parts, sizeof parts, 0);
    } else {
        struct code code = read_code(frame, memory);
        key = kt_hash(&code, sizeof code, 0);
    }
    if (key == hint->key)
        return hint->place;

    uint32_t number = kt_memo_get(key);
    if (!number)
        return find_place(frame, memory, key, version);
    *hint = (struct kt_python_hint){key, places.items[number]};
    return hint->place;
}

static const char *name_of_class(uintptr_t type, struct kt_python_memory *memory)
{
    return (const char *)kt_python_word(memory, type + memory->python->header + TYPE_NAME);
}

static bool derives_from(uintptr_t type, const char *base, struct kt_python_memory *memory)
{
    for (; type; type = kt_python_word(memory, type + memory->python->header + TYPE_BASE))
        if (strcmp(name_of_class(type, memory), base) == 0)
            return true;
    return false;
}

static KT_APART const char *keep_class(const char *whole)
{
    char name[NAME_BYTES];
    size_t length = strnlen(whole, sizeof name - 1);

    memcpy(name, whole, length);
    name[length] = '\0';
    return classes.items[kt_table_intern(&classes, kt_hash(name, length, 0), name, length + 1)];
}

const char *kt_python_owner_of(const struct kt_python_frame *frame, enum kt_role role,
                               struct kt_python_memory *memory, const char *likely)
{
    const struct kt_python *python = memory->python;
    if (role < KT_ROLE_MODULE)
        return role == KT_ROLE_OPTIMIZER ? KT_OPTIMIZER_MODULE : NULL;

    uintptr_t type = kt_python_type(memory, frame->first_local);
    /* An inner function uses `self`. */
    if (type == python->cell_type)
        type = kt_python_type(memory, kt_python_word(memory, frame->first_local + python->header));
    if (!type || (role == KT_ROLE_MAYBE_MODULE && !derives_from(type, "Module", memory)))
        return NULL;
    if (role == KT_ROLE_MAYBE_OPTIMIZER)
        return derives_from(type, "Optimizer", memory) ? KT_OPTIMIZER_MODULE : NULL;

    const char *name = name_of_class(type, memory);
    return likely && strcmp(name, likely) == 0 ? likely : keep_class(name);
}
