/* Over the fake CUDA driver, to rehearse with no GPU. Its kernels run no code, so each is told how
 * long its work would take. */
#include "../workers/fake_gpu.h"
#include "mix.h"

#define ENTRY(name) ".visible .entry " #name "(.param .align 8 .b8 job[72]) { ret; }\n"
_Static_assert(sizeof(struct job) == 72, "the size in ENTRY");

static const char ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n" MIX_KERNELS(ENTRY, ENTRY);

static CUfunction functions[MIX_KERNEL_COUNT];

void mix_open(void)
{
    CUmodule module;

    open_fake_gpu(1);
    CHECK(cuModuleLoadData(&module, ptx));
    for (int i = 0; i < MIX_KERNEL_COUNT; i++)
        CHECK(cuModuleGetFunction(&functions[i], module, mix_kernels[i].name));
}

void mix_round(const uint32_t *work, const uint32_t *calls)
{
    for (int i = 0; i < MIX_KERNEL_COUNT; i++) {
        struct job job = {.spin_ns =
                              1000 + (mix_kernels[i].is_compute ? 7ULL * work[i] : work[i] / 150)};
        for (uint32_t call = 0; call < calls[i]; call++)
            CHECK(launch(functions[i], mix_kernels[i].blocks, 1, 1, MIX_BLOCK, 1, 1, 0, NULL,
                         (void *[]){&job}, NULL));
    }
    CHECK(cuStreamSynchronize(NULL));
}
