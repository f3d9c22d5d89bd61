#include "backend/vulkan/naming/spirv.h"

#include "base/hash.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { WORD = sizeof(uint32_t), HEADER_WORDS = 5, BOUND_WORD = 3 };

struct code {
    const char *bytes;
    uint32_t words;
};

/* With no words it stands for "none": its opcode is OpNop and its operands are 0. */
struct instruction {
    const char *bytes;
    uint32_t at, words;
    SpvOp opcode;
};

/* Where the instructions about one id are, in words from the start. 0 is nowhere. */
struct mentions {
    uint32_t definition, name, spec_id, local_size;
    uint32_t function_words;
    bool is_entry;
};

struct reader {
    struct code code;
    struct mentions *ids; /* Ids out of range share the first, which is never read. */
    uint32_t id_count, entry_count, constant_count;
    uint32_t source_file, workgroup_size; /* Ids. */
    bool no_memory;
};

static uint32_t word_at(const char *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * WORD, WORD);
    return word;
}

bool kt_spirv_has_magic(const void *code, size_t bytes)
{
    return bytes >= WORD && word_at(code, 0) == SpvMagicNumber;
}

static struct code code_of(const void *code, size_t bytes)
{
    bool readable = kt_spirv_has_magic(code, bytes) && bytes / WORD <= INT32_MAX;
    return (struct code){code, readable ? (uint32_t)(bytes / WORD) : 0};
}

static struct instruction instruction_at(struct code code, uint32_t at)
{
    if (at < HEADER_WORDS || at >= code.words)
        return (struct instruction){0};
    uint32_t head = word_at(code.bytes, at), words = head >> SpvWordCountShift;
    if (!words || words > code.words - at)
        return (struct instruction){0};
    return (struct instruction){code.bytes + (size_t)at * WORD, at, words, head & SpvOpCodeMask};
}

#define FOR_EACH_INSTRUCTION(each, code)                                             \
    for (struct instruction each = instruction_at(code, HEADER_WORDS); (each).words; \
         (each) = instruction_at(code, (each).at + (each).words))

/* Counted as the specification does: word 0 holds the opcode. */
static uint32_t operand(struct instruction instruction, uint32_t index)
{
    return index < instruction.words ? word_at(instruction.bytes, index) : 0;
}

void kt_spirv_hash(const void *code, size_t bytes, uint64_t hashes[KT_SPIRV_PARTS])
{
    size_t starts[KT_SPIRV_PARTS] = {0}, end = 0;

    FOR_EACH_INSTRUCTION(each, code_of(code, bytes)) {
        size_t offset = (size_t)each.at * WORD;
        if (!starts[KT_SPIRV_FROM_TYPES] && each.opcode >= SpvOpTypeVoid &&
            each.opcode <= SpvOpTypeForwardPointer)
            starts[KT_SPIRV_FROM_TYPES] = offset;
        if (!starts[KT_SPIRV_FROM_FUNCTIONS] && each.opcode == SpvOpFunction)
            starts[KT_SPIRV_FROM_FUNCTIONS] = offset;
        if (each.opcode == SpvOpFunctionEnd)
            end = offset + WORD;
    }
    /* The parts stop at the last function's end, since an array may be padded. */
    hashes[KT_SPIRV_WHOLE] = kt_hash(code, bytes, 0);
    for (int part = KT_SPIRV_FROM_TYPES; part < KT_SPIRV_PARTS; part++) {
        size_t start = starts[part];
        hashes[part] = start && start < end ? kt_hash((char *)code + start, end - start, 0) : 0;
    }
}

static struct mentions *to_write(struct reader *reader, uint32_t id)
{
    return &reader->ids[id < reader->id_count ? id : 0];
}

static struct mentions about(const struct reader *reader, uint32_t id)
{
    return id && id < reader->id_count ? reader->ids[id] : (struct mentions){0};
}

static struct instruction definition_of(const struct reader *reader, uint32_t id)
{
    return instruction_at(reader->code, about(reader, id).definition);
}

static void index_decoration(struct reader *reader, struct instruction each)
{
    if (operand(each, 2) == SpvDecorationSpecId) {
        to_write(reader, operand(each, 1))->spec_id = each.at;
        reader->constant_count++;
    }
    if (operand(each, 2) == SpvDecorationBuiltIn && operand(each, 3) == SpvBuiltInWorkgroupSize)
        reader->workgroup_size = operand(each, 1);
}

static void index_instruction(struct reader *reader, struct instruction each)
{
    switch (each.opcode) {
    case SpvOpEntryPoint:
        to_write(reader, operand(each, 2))->is_entry = true;
        reader->entry_count++;
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (operand(each, 2) == SpvExecutionModeLocalSize ||
            operand(each, 2) == SpvExecutionModeLocalSizeId)
            to_write(reader, operand(each, 1))->local_size = each.at;
        break;
    case SpvOpSource:
        if (!reader->source_file)
            reader->source_file = operand(each, 3);
        break;
    case SpvOpName:
        to_write(reader, operand(each, 1))->name = each.at;
        break;
    case SpvOpDecorate:
        index_decoration(reader, each);
        break;
    case SpvOpString:
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        to_write(reader, operand(each, 1))->definition = each.at;
        break;
    case SpvOpConstant:
    case SpvOpConstantComposite:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
    case SpvOpSpecConstantComposite:
        to_write(reader, operand(each, 2))->definition = each.at;
        break;
    default:
        break;
    }
}

static void index_module(struct reader *reader)
{
    struct instruction function = {0};

    FOR_EACH_INSTRUCTION(each, reader->code) {
        if (each.opcode == SpvOpFunction)
            function = each;
        else if (each.opcode == SpvOpFunctionEnd)
            to_write(reader, operand(function, 2))->function_words = each.at - function.at;
        else
            index_instruction(reader, each);
    }
}

/* The string that starts at that operand. NULL when it is empty. */
static char *copy_string(struct reader *reader, struct instruction instruction, uint32_t index)
{
    if (index >= instruction.words)
        return NULL;
    const char *text = instruction.bytes + (size_t)index * WORD;
    size_t room = (size_t)(instruction.words - index) * WORD;
    if (!text[0])
        return NULL;
    char *copy = strndup(text, room < KT_SPIRV_NAME_BYTES ? room : KT_SPIRV_NAME_BYTES);
    reader->no_memory |= !copy;
    return copy;
}

static char *copy_name(struct reader *reader, uint32_t id)
{
    return copy_string(reader, instruction_at(reader->code, about(reader, id).name), 2);
}

static struct kt_spirv_size size_from_constant(const struct reader *reader, uint32_t id)
{
    struct instruction constant = definition_of(reader, id);
    struct instruction spec_id = instruction_at(reader->code, about(reader, id).spec_id);
    if (constant.opcode != SpvOpConstant && constant.opcode != SpvOpSpecConstant)
        return (struct kt_spirv_size){0};
    return (struct kt_spirv_size){operand(constant, 3), spec_id.words > 0, operand(spec_id, 3)};
}

static void read_local_size(const struct reader *reader, uint32_t function,
                            struct kt_spirv_size size[3])
{
    /* A constant decorated as WorkgroupSize overrides the execution mode. */
    struct instruction from = definition_of(reader, reader->workgroup_size);
    if (!from.words)
        from = instruction_at(reader->code, about(reader, function).local_size);

    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t given = operand(from, 3 + axis);
        size[axis] = from.opcode == SpvOpExecutionMode ? (struct kt_spirv_size){given}
                                                       : size_from_constant(reader, given);
    }
}

static void read_entries(struct reader *reader, struct kt_spirv *spirv)
{
    FOR_EACH_INSTRUCTION(each, reader->code) {
        if (spirv->entry_count == reader->entry_count)
            break;
        char *name = each.opcode == SpvOpEntryPoint ? copy_string(reader, each, 3) : NULL;
        if (!name)
            continue;
        struct kt_spirv_entry *entry = &spirv->entries[spirv->entry_count++];
        entry->name = name;
        entry->is_compute = operand(each, 1) == SpvExecutionModelGLCompute;
        read_local_size(reader, operand(each, 2), entry->local_size);
    }
}

static struct kt_spirv_constant read_constant(struct reader *reader, uint32_t id)
{
    struct instruction definition = definition_of(reader, id);
    struct instruction type = definition_of(reader, operand(definition, 1));
    struct kt_spirv_constant constant = {
        .id = operand(instruction_at(reader->code, about(reader, id).spec_id), 3),
        .type = operand(type, 3) ? KT_SPIRV_SIGNED : KT_SPIRV_UNSIGNED,
        .bits = operand(type, 2) && operand(type, 2) < 64 ? operand(type, 2) : 64,
        .value = (uint64_t)operand(definition, 4) << 32 | operand(definition, 3),
        .name = copy_name(reader, id),
    };
    constant.value &= UINT64_MAX >> (64 - constant.bits);
    if (type.opcode == SpvOpTypeFloat)
        constant.type = KT_SPIRV_FLOAT;
    if (type.opcode == SpvOpTypeBool) {
        constant.type = KT_SPIRV_BOOL;
        constant.value = definition.opcode == SpvOpSpecConstantTrue;
    }
    return constant;
}

static int compare_constants(const void *left, const void *right)
{
    const struct kt_spirv_constant *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void read_constants(struct reader *reader, struct kt_spirv *spirv)
{
    for (uint32_t id = 1; id < reader->id_count; id++)
        if (reader->ids[id].spec_id)
            spirv->constants[spirv->constant_count++] = read_constant(reader, id);
    qsort(spirv->constants, spirv->constant_count, sizeof *spirv->constants, compare_constants);
}

/* The id of the largest function not yet taken; 0 when none is left. */
static uint32_t take_largest_function(struct reader *reader)
{
    uint32_t largest = 0, most_words = 0;
    for (uint32_t id = 1; id < reader->id_count; id++) {
        const struct mentions *each = &reader->ids[id];
        if (each->function_words > most_words && each->name && !each->is_entry) {
            largest = id;
            most_words = each->function_words;
        }
    }
    reader->ids[largest].function_words = 0;
    return largest;
}

static void read_functions(struct reader *reader, struct kt_spirv *spirv)
{
    for (size_t i = 0; i < KT_SPIRV_FUNCTIONS; i++) {
        char *name = spirv->functions[i] = copy_name(reader, take_largest_function(reader));
        if (!name)
            return;
        /* glslang appends the parameters' types: "blur(vi2;i1;". */
        name[1 + strcspn(name + 1, "(")] = '\0';
    }
}

const char *kt_spirv_file_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if ((*at == '/' || *at == '\\') && at[1])
            name = at + 1;
    return name;
}

static void read_source(struct reader *reader, struct kt_spirv *spirv)
{
    struct instruction file = definition_of(reader, reader->source_file);
    char *path = spirv->source = file.opcode == SpvOpString ? copy_string(reader, file, 2) : NULL;
    const char *name = path ? kt_spirv_file_name(path) : NULL;
    if (name)
        memmove(path, name, strlen(name) + 1);
}

static void read_module(struct reader *reader, struct kt_spirv *spirv)
{
    spirv->entries = calloc(reader->entry_count, sizeof *spirv->entries);
    spirv->constants = calloc(reader->constant_count + 1, sizeof *spirv->constants);
    reader->no_memory = !spirv->entries || !spirv->constants;
    if (reader->no_memory)
        return;
    read_entries(reader, spirv);
    read_constants(reader, spirv);
    read_functions(reader, spirv);
    read_source(reader, spirv);
}

bool kt_spirv_read(struct kt_spirv *spirv, const void *code, size_t bytes)
{
    struct reader reader = {.code = code_of(code, bytes)};

    *spirv = (struct kt_spirv){0};
    kt_spirv_hash(code, bytes, spirv->hashes);
    if (reader.code.words <= HEADER_WORDS)
        return true;

    /* The header's bound may lie. An optimiser leaves ids sparse, but not much more than this. */
    uint64_t bound = word_at(code, BOUND_WORD), most_ids = UINT64_C(4) * reader.code.words + 4096;
    reader.id_count = (uint32_t)(bound < most_ids ? bound : most_ids);
    reader.ids = calloc((size_t)reader.id_count + 1, sizeof *reader.ids);
    if (!reader.ids)
        return false;
    index_module(&reader);
    if (reader.entry_count)
        read_module(&reader, spirv);
    free(reader.ids);
    return !reader.no_memory;
}

void kt_spirv_free(struct kt_spirv *spirv)
{
    for (size_t i = 0; i < spirv->entry_count; i++)
        free(spirv->entries[i].name);
    for (size_t i = 0; i < spirv->constant_count; i++)
        free(spirv->constants[i].name);
    for (size_t i = 0; i < KT_SPIRV_FUNCTIONS; i++)
        free(spirv->functions[i]);
    free(spirv->entries);
    free(spirv->constants);
    free(spirv->source);
    *spirv = (struct kt_spirv){0};
}

const struct kt_spirv_constant *kt_spirv_constant(const struct kt_spirv *spirv, uint32_t id)
{
    if (!spirv->constant_count)
        return NULL;
    return bsearch(&(struct kt_spirv_constant){.id = id}, spirv->constants, spirv->constant_count,
                   sizeof *spirv->constants, compare_constants);
}
