/* NVTX for the tests: the real headers when built with REAL_NVTX, and otherwise a small client
 * that finds its tool in the same way. */
#pragma once

#include "backend/attribution/nvtx_payloads.h"
#include "interpose/annotate/nvtx_abi.h"

#include <wchar.h>

#ifdef REAL_NVTX
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)
SAME(KT_NVTX_NO_TRACKING, NVTX_NO_PUSH_POP_TRACKING);
SAME(KT_NVTX_CALLBACKS, NVTX_ETID_CALLBACKS);
SAME(KT_NVTX_CORE, NVTX_CB_MODULE_CORE);
SAME(KT_NVTX_DOMAINS, NVTX_CB_MODULE_CORE2);
SAME(KT_NVTX_ASCII, NVTX_MESSAGE_TYPE_ASCII);
SAME(KT_NVTX_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
SAME(KT_NVTX_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
SAME(sizeof(struct kt_nvtx_attributes), sizeof(nvtxEventAttributes_t));
SAME(offsetof(struct kt_nvtx_attributes, message_type),
     offsetof(nvtxEventAttributes_t, messageType));
SAME(offsetof(struct kt_nvtx_attributes, message), offsetof(nvtxEventAttributes_t, message));

#define SAME_PLACE(ours, our_field, theirs, their_field) \
    SAME(offsetof(struct kt_nvtx_##ours, our_field), offsetof(theirs, their_field))
SAME(KT_NVTX_PAYLOADS, NVTX_EXT_PAYLOAD_MODULEID);
SAME(KT_NVTX_HAS_PAYLOADS, (uint32_t)NVTX_PAYLOAD_TYPE_EXT);
SAME(KT_NVTX_FIELD_POINTER, NVTX_PAYLOAD_ENTRY_FLAG_POINTER);
SAME(KT_NVTX_FIELD_FIXED_ARRAY, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE);
SAME(KT_NVTX_FIELD_ZERO_TERMINATED, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);
SAME(KT_NVTX_FIELD_MESSAGE, NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE);
SAME(KT_NVTX_TYPE_STRING, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING);
SAME(KT_NVTX_TYPE_UTF8, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8);
SAME(KT_NVTX_TYPE_REGISTERED, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE);
SAME(KT_NVTX_SCHEMA_STATIC, NVTX_PAYLOAD_SCHEMA_TYPE_STATIC);
SAME(KT_NVTX_SCHEMA_DYNAMIC, NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC);
SAME(KT_NVTX_HAS_NAME, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME);
SAME(KT_NVTX_HAS_TYPE, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE);
SAME(KT_NVTX_HAS_FIELDS, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES);
SAME(KT_NVTX_HAS_FIELD_COUNT, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES);
SAME(KT_NVTX_HAS_PACKING, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT);
SAME(KT_NVTX_HAS_ID, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID);
SAME(sizeof(struct kt_nvtx_field), sizeof(nvtxPayloadSchemaEntry_t));
SAME(sizeof(struct kt_nvtx_payload), sizeof(nvtxPayloadData_t));
SAME_PLACE(attributes, payload_type, nvtxEventAttributes_t, payloadType);
SAME_PLACE(attributes, payload_count, nvtxEventAttributes_t, reserved0);
SAME_PLACE(field, length, nvtxPayloadSchemaEntry_t, arrayOrUnionDetail);
SAME_PLACE(field, offset, nvtxPayloadSchemaEntry_t, offset);
SAME_PLACE(schema, type, nvtxPayloadSchemaAttr_t, type);
SAME_PLACE(schema, fields, nvtxPayloadSchemaAttr_t, entries);
SAME_PLACE(schema, field_count, nvtxPayloadSchemaAttr_t, numEntries);
SAME_PLACE(schema, packing, nvtxPayloadSchemaAttr_t, packAlign);
SAME_PLACE(schema, id, nvtxPayloadSchemaAttr_t, schemaId);
SAME_PLACE(payload, data, nvtxPayloadData_t, payload);

#define NVTX(type, name, module, slot, ...) ((type)nvtx##name(__VA_ARGS__))

#else
#include <dlfcn.h>
#include <stdlib.h>

enum { NVTX_SLOTS = 16 };
static kt_nvtx_function nvtx_functions[KT_NVTX_DOMAINS + 1][NVTX_SLOTS];

static int nvtx_get_table(int module, kt_nvtx_function ***table, unsigned *slots)
{
    static kt_nvtx_function *addresses[NVTX_SLOTS];
    for (int slot = 1; slot < NVTX_SLOTS; slot++)
        addresses[slot] = &nvtx_functions[module][slot];
    *table = addresses;
    *slots = NVTX_SLOTS;
    return 1;
}

static const void *nvtx_get_exports(uint32_t id)
{
    static const struct kt_nvtx_callbacks callbacks = {sizeof callbacks, nvtx_get_table};
    return id == KT_NVTX_CALLBACKS ? &callbacks : NULL;
}

__attribute__((constructor)) static void nvtx_attach(void)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
    __typeof__(InitializeInjectionNvtx2) *initialize =
        tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    if (initialize)
        initialize(nvtx_get_exports);

    intptr_t table[NVTX_SLOTS] = {0};
    __typeof__(InitializeInjectionNvtxExtension) *extend =
        tool ? dlsym(tool, "InitializeInjectionNvtxExtension") : NULL;
    if (extend)
        extend(&(struct kt_nvtx_extension){3, 0, KT_NVTX_PAYLOADS, KT_NVTX_PAYLOAD_VERSION, 1,
                                           &(struct kt_nvtx_segment){0, NVTX_SLOTS, table}});
    for (int slot = 0; slot < NVTX_SLOTS; slot++)
        nvtx_functions[KT_NVTX_PAYLOADS][slot] = (kt_nvtx_function)table[slot];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define NVTX(type, name, module, slot, ...)                                           \
    (nvtx_functions[KT_NVTX_##module][KT_NVTX_##slot]                                 \
         ? ((type(*)())nvtx_functions[KT_NVTX_##module][KT_NVTX_##slot])(__VA_ARGS__) \
         : (type)0)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif
