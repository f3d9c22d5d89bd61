/* NVTX for the tests: the real headers when built with REAL_NVTX, and otherwise a small client
 * that finds its tool in the same way. */
#pragma once

#include "interpose/annotate/nvtx_abi.h"

#include <wchar.h>

#ifdef REAL_NVTX
#include <nvtx3/nvToolsExt.h>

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
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define NVTX(type, name, module, slot, ...)                                           \
    (nvtx_functions[KT_NVTX_##module][KT_NVTX_##slot]                                 \
         ? ((type(*)())nvtx_functions[KT_NVTX_##module][KT_NVTX_##slot])(__VA_ARGS__) \
         : (type)0)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif
