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

struct kt_nvtx_attributes {
    uint16_t version, size;
    uint32_t unused[5];
    uint64_t payload;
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
