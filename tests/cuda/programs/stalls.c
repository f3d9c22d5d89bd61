/* Steps that leave the GPU idle, each for one reason. */
#include "ktrace.h"
#include "programs/program.h"

#include <stdlib.h>

enum { TINY_KERNELS = 300 };

static void load_batch(void)
{
    ktrace_push("load");
    sleep_ns(8L * MS);
    ktrace_pop();
    ktrace_push("augment");
    sleep_ns(1L * MS);
    ktrace_pop();
}

static void load_module(const char *ptx)
{
    CUmodule module;
    CU(cuModuleLoadData, &module, ptx);
    CU(cuModuleUnload, module);
}

/* stall none|loader|module|tiny STEPS */
SCENARIO(stall)
{
    struct kernel *forward = KERNEL("forward"), *backward = KERNEL("backward");
    struct kernel *tiny = word_is(0, "tiny") ? KERNEL("tiny") : NULL;
    char *ptx = ptx_of(&(struct source){"unused"});
    CUstream stream = new_stream(0);
    uint64_t length_ns = tiny ? 10 * US : 1 * MS, began_ns = now_ns();

    for (long step = 0; step < number(1); step++) {
        if (word_is(0, "loader"))
            load_batch();
        if (word_is(0, "module"))
            load_module(ptx);
        ktrace_push("train");
        LAUNCH(forward, stream, {.spin_ns = length_ns});
        for (int i = 0; tiny && i < TINY_KERNELS; i++)
            LAUNCH(tiny, stream);
        LAUNCH(backward, stream, {.spin_ns = 2 * length_ns});
        CU(cuStreamSynchronize, stream);
        ktrace_pop();
    }
    print_figure("step_ns", (long)(now_ns() - began_ns) / number(1));
    free(ptx);
}
