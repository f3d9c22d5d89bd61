/* Through the driver alone, with kernels as PTX, so that building needs no toolkit. */
#include "mix.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* Leaves the buffer in `words`, the work in `work` and the thread's index in `index`. */
#define ENTRY(name)                                                     \
    ".visible .entry " #name "(.param .u64 buffer, .param .u32 amount)" \
    "{ .reg .b64 words, at; .reg .b32 work, index, a, b;"               \
    "  .reg .pred more;"                                                \
    "  ld.param.u64 words, [buffer]; cvta.to.global.u64 words, words;"  \
    "  ld.param.u32 work, [amount];"                                    \
    "  mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x; mov.u32 index, %tid.x;" \
    "  mad.lo.u32 index, a, b, index;"

#define COMPUTE(name)                                          \
    ENTRY(name)                                                \
    "  mov.u32 a, index;"                                      \
    "again: mad.lo.u32 a, a, a, index; sub.u32 work, work, 1;" \
    "  setp.gt.s32 more, work, 0; @more bra again;"            \
    "  mad.wide.u32 at, index, 4, words; st.global.u32 [at], a; ret; }\n"

#define MEMORY(name)                                                   \
    ENTRY(name)                                                        \
    "  mov.u32 a, %nctaid.x; mul.lo.u32 b, a, b;"                      \
    "again: setp.lt.u32 more, index, work; @!more ret;"                \
    "  and.b32 a, index, 0x1ffffff; mad.wide.u32 at, a, 4, words;"     \
    "  ld.global.u32 a, [at]; add.u32 a, a, 1; st.global.u32 [at], a;" \
    "  add.u32 index, index, b; bra again; }\n"

_Static_assert(MIX_WORDS - 1 == 0x1ffffff, "the mask in MEMORY");

static const char ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n" MIX_KERNELS(COMPUTE, MEMORY);

static void *driver, *functions[MIX_KERNEL_COUNT];
static uint64_t buffer;

static void check(int result, const char *call)
{
    if (result == 0)
        return;
    fprintf(stderr, "%s failed with error %d\n", call, result);
    exit(1);
}

static void *look_up(const char *name)
{
    void *function = driver ? dlsym(driver, name) : NULL;
    if (function)
        return function;
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
}

#define CALL(name, parameters, ...) \
    check(((int(*) parameters)look_up(#name))(__VA_ARGS__), #name) // NOLINT(*-macro-parentheses)

void mix_open(void)
{
    void *context, *module;
    int device;

    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGet, (int *, int), &device, 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &buffer, MIX_WORDS * sizeof(uint32_t));
    CALL(cuModuleLoadData, (void **, const void *), &module, ptx);
    for (int i = 0; i < MIX_KERNEL_COUNT; i++)
        CALL(cuModuleGetFunction, (void **, void *, const char *), &functions[i], module,
             mix_kernels[i].name);
}

void mix_round(const uint32_t *work, const uint32_t *calls)
{
    for (int i = 0; i < MIX_KERNEL_COUNT; i++) {
        void *parameters[] = {&buffer, (void *)&work[i]};
        for (uint32_t call = 0; call < calls[i]; call++)
            CALL(cuLaunchKernel,
                 (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **),
                 functions[i], mix_kernels[i].blocks, 1, 1, MIX_BLOCK, 1, 1, 0, NULL, parameters,
                 NULL);
    }
    CALL(cuStreamSynchronize, (void *), NULL);
}
