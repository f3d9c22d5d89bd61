/* The little of NVTX's injection interface that ktrace needs. A test checks it against nvtx3. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What a push or a pop returns in a program that no tool is attached to. */
enum { KT_NVTX_NO_TRACKING = -2 };

enum { KT_NVTX_CALLBACKS = 1 };
enum { KT_NVTX_CORE = 1, KT_NVTX_DOMAINS = 5 };
enum { KT_NVTX_ASCII = 1, KT_NVTX_WIDE = 2, KT_NVTX_REGISTERED = 3 };

/* Slots in the table of KT_NVTX_CORE. */
enum {
    KT_NVTX_START_EX = 4,
    KT_NVTX_START_A = 5,
    KT_NVTX_START_W = 6,
    KT_NVTX_END = 7,
    KT_NVTX_PUSH_EX = 8,
    KT_NVTX_PUSH_A = 9,
    KT_NVTX_PUSH_W = 10,
    KT_NVTX_POP = 11,
};

/* Slots in the table of KT_NVTX_DOMAINS. */
enum {
    KT_NVTX_DOMAIN_START = 2,
    KT_NVTX_DOMAIN_END = 3,
    KT_NVTX_DOMAIN_PUSH = 4,
    KT_NVTX_DOMAIN_POP = 5,
    KT_NVTX_REGISTER_A = 10,
    KT_NVTX_REGISTER_W = 11,
    KT_NVTX_DOMAIN_CREATE_A = 12,
    KT_NVTX_DOMAIN_CREATE_W = 13,
};

/* The payload extension. Its slots are the same in versions 0x103 and 0x104. */
enum {
    KT_NVTX_PAYLOADS = 2,
    KT_NVTX_FIRST_PAYLOAD_VERSION = 0x103,
    KT_NVTX_PAYLOAD_VERSION = 0x104
};
#define KT_NVTX_HAS_PAYLOADS UINT32_C(0xdfbd0009)

/* Slots in the table of KT_NVTX_PAYLOADS. */
enum {
    KT_NVTX_REGISTER_SCHEMA = 0,
    KT_NVTX_PAYLOAD_PUSH = 3,
    KT_NVTX_PAYLOAD_POP = 4,
    KT_NVTX_PAYLOAD_START = 5,
    KT_NVTX_PAYLOAD_END = 6,
};

struct kt_nvtx_attributes {
    uint16_t version, size;
    uint32_t unused[3];
    uint32_t payload_type, payload_count;
    uint64_t payload; /* With KT_NVTX_HAS_PAYLOADS, the address of an array of them. */
    int32_t message_type;
    const void *message;
};

typedef void (*kt_nvtx_function)(void);

struct kt_nvtx_callbacks {
    size_t size;
    /* The table holds the address of each of the caller's function pointers, or NULL. */
    int (*get_table)(int module, kt_nvtx_function ***table, unsigned *slots);
};

typedef const void *(*kt_nvtx_get_exports)(uint32_t id);

/* Every copy of NVTX in the process calls this once. 0 declines. */
int InitializeInjectionNvtx2(kt_nvtx_get_exports get_exports);

struct kt_nvtx_segment {
    size_t id, slots;
    intptr_t *table;
};

struct kt_nvtx_extension {
    uint16_t nvtx_version, size, module, version;
    size_t segment_count;
    struct kt_nvtx_segment *segments;
};

/* Every copy of an extension calls this once, after the function above. 0 declines. */
int InitializeInjectionNvtxExtension(struct kt_nvtx_extension *extension);
