#include "backend/attribution/nvtx_payloads.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/model/notes.h"

#include <stdlib.h>

#define FIRST_NEW_ID (UINT64_C(1) << 32)

enum {
    MOST_SCHEMAS = 4096,
    /* The flags that say how a field is stored. Those above say what it means. */
    STORAGE_FLAGS = 0xff,
    MEANING_FLAGS = 3 << 10,
};

/* Where a payload holds its message. */
struct message {
    enum { NOWHERE, IN_PLACE, BY_POINTER } storage;
    size_t offset, most_bytes;
};

struct schema {
    const char *name; /* May be NULL. */
    struct message message;
};

static struct kt_map schemas;

/* The size, and so the alignment, of each plain type by its number in NVTX. 0 for any other. */
static size_t plain_bytes(uint64_t type)
{
    /* clang-format off */
    static const uint8_t bytes[] = {
        /* char to long long, then int8_t to int64_t, each signed and unsigned */
        [1] = 1, 1, 2, 2, 4, 4, sizeof(long), sizeof(long), 8, 8, 1, 1, 2, 2, 4, 4, 8, 8,
        [19] = sizeof(float), sizeof(double), sizeof(long double), sizeof(size_t), sizeof(void *),
        [24] = sizeof(wchar_t), 1, 2, 4,
        [32] = 1,                   /* byte */
        [42] = 2, 4, 8,             /* floats of 16, 32 and 64 bits */
        [68] = 4, 4, 8, 4, 8, 4, 8, /* category, colour, and ids of scopes, processes and threads */
        [KT_NVTX_TYPE_REGISTERED] = sizeof(void *),
    };
    /* clang-format on */
    return type < KT_LENGTH(bytes) ? bytes[type] : 0;
}

static bool is_string(uint64_t type)
{
    return type == KT_NVTX_TYPE_STRING || type == KT_NVTX_TYPE_UTF8;
}

/* A field is `count` units. Either is 0 when it is unknown. */
struct extent {
    size_t unit_bytes, count;
};

static struct extent extent_of(const struct kt_nvtx_field *field)
{
    uint64_t storage = field->flags & STORAGE_FLAGS;
    bool is_text = is_string(field->type);
    size_t unit_bytes = is_text ? 1 : plain_bytes(field->type);

    if ((storage & KT_NVTX_FIELD_POINTER) || (is_text && !storage && !field->length))
        return (struct extent){sizeof(void *), 1};
    if (storage == KT_NVTX_FIELD_FIXED_ARRAY || (is_text && !storage))
        return (struct extent){unit_bytes, field->length};
    return (struct extent){unit_bytes, !storage};
}

static struct message message_in(const struct kt_nvtx_field *field, size_t offset)
{
    uint64_t array = field->flags & STORAGE_FLAGS & ~(uint64_t)KT_NVTX_FIELD_POINTER;
    bool is_pointer = field->flags & KT_NVTX_FIELD_POINTER;

    /* A registered string's handle is the string itself. */
    if (field->type == KT_NVTX_TYPE_REGISTERED && !array && !is_pointer)
        return (struct message){BY_POINTER, offset, SIZE_MAX};
    if (!is_string(field->type))
        return (struct message){NOWHERE};
    if (field->length && (!array || array == KT_NVTX_FIELD_FIXED_ARRAY))
        return (struct message){is_pointer ? BY_POINTER : IN_PLACE, offset, field->length};
    if (!field->length && (!array || array == KT_NVTX_FIELD_ZERO_TERMINATED))
        return (struct message){is_pointer || !array ? BY_POINTER : IN_PLACE, offset, SIZE_MAX};
    return (struct message){NOWHERE};
}

/* NOWHERE unless its place is certain: following a wrong pointer would crash the program. */
static struct message find_message(const struct kt_nvtx_schema *schema)
{
    const uint64_t needed = KT_NVTX_HAS_TYPE | KT_NVTX_HAS_FIELDS | KT_NVTX_HAS_FIELD_COUNT;
    size_t packing = schema->given & KT_NVTX_HAS_PACKING ? schema->packing : 0, offset = 0;
    bool is_known = true;

    if ((schema->given & needed) != needed || !schema->fields ||
        (schema->type != KT_NVTX_SCHEMA_STATIC && schema->type != KT_NVTX_SCHEMA_DYNAMIC))
        return (struct message){NOWHERE};
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct kt_nvtx_field *field = &schema->fields[i];
        struct extent extent = extent_of(field);
        size_t align = packing && packing < extent.unit_bytes ? packing : extent.unit_bytes;

        if (field->offset)
            offset = field->offset;
        else if (align)
            offset += (align - offset % align) % align;
        is_known |= field->offset != 0;
        if ((field->flags & MEANING_FLAGS) == KT_NVTX_FIELD_MESSAGE && is_known)
            return message_in(field, offset);
        offset += extent.unit_bytes * extent.count;
        is_known &= extent.unit_bytes && extent.count;
    }
    return (struct message){NOWHERE};
}

static uint64_t key_of(uint64_t domain, uint64_t id)
{
    return kt_hash(&id, sizeof id, domain);
}

uint64_t kt_nvtx_schema_register(uint64_t domain, const struct kt_nvtx_schema *schema)
{
    static _Atomic uint64_t next_id = FIRST_NEW_ID, count;
    uint64_t id = (schema->given & KT_NVTX_HAS_ID) && schema->id ? schema->id : next_id++;
    if (kt_map_get(&schemas, key_of(domain, id)) || count++ >= MOST_SCHEMAS)
        return id;

    struct schema *kept = malloc(sizeof *kept);
    bool has_name = (schema->given & KT_NVTX_HAS_NAME) && schema->name;
    if (kept)
        *kept =
            (struct schema){has_name ? kt_nvtx_register(schema->name) : NULL, find_message(schema)};
    if (!kept || !kt_map_put(&schemas, key_of(domain, id), kept)) {
        free(kept);
        kt_note_no_memory();
    }
    return id;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static const char *read_message(struct kt_nvtx_text *text, const struct kt_nvtx_payload *payload,
                                struct message message)
{
    if (message.storage == NOWHERE || !payload->data || message.offset >= payload->bytes)
        return NULL;

    const void *field = (const char *)payload->data + message.offset;
    const char *string = field;
    size_t room = payload->bytes - message.offset;
    if (message.storage == IN_PLACE)
        message.most_bytes = least(message.most_bytes, room);
    else if (room >= sizeof string)
        memcpy((void *)&string, field, sizeof string);
    else
        return NULL;
    if (!string)
        return NULL;

    size_t bytes = strnlen(string, least(message.most_bytes, sizeof text->bytes - 1));
    text->bytes[bytes] = '\0';
    return bytes ? memcpy(text->bytes, string, bytes) : NULL;
}

const char *kt_nvtx_payload_name(struct kt_nvtx_text *text, uint64_t domain,
                                 const struct kt_nvtx_payload *payloads, size_t count)
{
    static const struct schema bare_string = {.message = {IN_PLACE, 0, SIZE_MAX}};
    const char *schema_name = NULL;

    for (size_t i = 0; payloads && i < count; i++) {
        const struct schema *schema =
            is_string(payloads[i].schema)
                ? &bare_string
                : kt_map_get(&schemas, key_of(domain, payloads[i].schema));
        const char *message = schema ? read_message(text, &payloads[i], schema->message) : NULL;
        if (message)
            return message;
        if (schema && !schema_name)
            schema_name = schema->name;
    }
    return schema_name;
}
