/* The names of ranges that NVTX's payload extension opens. A payload is a struct of the program's,
 * and a schema that it has registered says which field is the message. Any thread. */
#pragma once

#include "backend/attribution/nvtx_names.h"

/* The little of nvToolsExtPayload.h that ktrace needs. A test checks it against the header. */
enum {
    KT_NVTX_FIELD_POINTER = 1 << 1,
    KT_NVTX_FIELD_FIXED_ARRAY = 1 << 4,
    KT_NVTX_FIELD_ZERO_TERMINATED = 2 << 4,
    KT_NVTX_FIELD_MESSAGE = 1 << 10,
};
enum { KT_NVTX_TYPE_STRING = 75, KT_NVTX_TYPE_UTF8 = 76, KT_NVTX_TYPE_REGISTERED = 80 };
enum { KT_NVTX_SCHEMA_STATIC = 1, KT_NVTX_SCHEMA_DYNAMIC = 2 };
enum {
    KT_NVTX_HAS_NAME = 1 << 1,
    KT_NVTX_HAS_TYPE = 1 << 2,
    KT_NVTX_HAS_FIELDS = 1 << 4,
    KT_NVTX_HAS_FIELD_COUNT = 1 << 5,
    KT_NVTX_HAS_PACKING = 1 << 7,
    KT_NVTX_HAS_ID = 1 << 8,
};

struct kt_nvtx_field {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length, offset; /* An offset of 0 follows from the fields before. */
    const void *unused[2];
};

struct kt_nvtx_schema {
    uint64_t given; /* KT_NVTX_HAS_ bits. */
    const char *name;
    uint64_t type, flags;
    const struct kt_nvtx_field *fields;
    size_t field_count, bytes, packing;
    uint64_t id;
};

struct kt_nvtx_payload {
    uint64_t schema; /* A schema's id, or a type. */
    size_t bytes;
    const void *data;
};

/* Returns the schema's id: the program's, or else a new one. */
uint64_t kt_nvtx_schema_register(uint64_t domain, const struct kt_nvtx_schema *schema);

/* The first message in the payloads, else the first name of a schema, else NULL. */
const char *kt_nvtx_payload_name(struct kt_nvtx_text *text, uint64_t domain,
                                 const struct kt_nvtx_payload *payloads, size_t count);
