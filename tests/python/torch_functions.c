/* Stands in for libtorch_cpu: functions with its names, each of which calls the next. */
#include <stddef.h>

typedef int link_function(const void *const *chain);

#define LINK(name, symbol)                                                              \
    __attribute__((visibility("default"))) link_function name __asm__(symbol);          \
    int name(const void *const *chain)                                                  \
    {                                                                                   \
        /* Frames differ in size, as PyTorch's do, and the sum prevents a tail call. */ \
        volatile char frame[16 * __LINE__];                                             \
        frame[0] = 0;                                                                   \
        return ((link_function *)chain[0])(chain + 1) + frame[0];                       \
    }

LINK(matmul, "_ZN2at4_ops6matmul4callEv")
LINK(mm, "_ZN2at4_ops2mm4callEv")
LINK(mul, "_ZN2at4_ops10mul_Tensor4callEv")
LINK(add, "_ZN2at4_ops11add__Tensor4callEv")
LINK(mm_backward, "_ZN5torch8autograd9generated11MmBackward05applyEv")
LINK(mul_backward, "_ZN5torch8autograd9generated12MulBackward05applyEv")

__attribute__((visibility("default"))) void begin_pass(void);
__attribute__((visibility("default"))) int
current_pass(void) __asm__("_ZN5torch8autograd25get_current_graph_task_idEv");

static _Thread_local int pass = -1;

void begin_pass(void)
{
    pass++;
}

int current_pass(void)
{
    return pass;
}

/* Ends a chain, whose rest is cuLaunchKernel, the kernel and its parameters. */
__attribute__((visibility("default"))) link_function launch;

int launch(const void *const *chain)
{
    int (*launch_kernel)(const void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                         unsigned, void *, const void *, void *) = chain[0];
    return launch_kernel(chain[1], 1, 1, 1, 1, 1, 1, 0, NULL, chain[2], NULL);
}
