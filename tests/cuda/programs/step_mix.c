/* A loop whose step is given on the command line. */
#include "programs/program.h"

enum { MOST_KERNELS = 200 };

/* STEPS KINDS, and then NAME MICROSECONDS CALLS for each kind. Each step ends with a wait. */
SCENARIO(step_mix)
{
    struct kernel *kernels[MOST_KERNELS];
    int kinds = (int)number(1);

    CHECK(kinds <= MOST_KERNELS);
    for (int i = 0; i < kinds; i++)
        kernels[i] = KERNEL(word(2 + 3 * i));
    for (long step = 0; step < number(0); step++) {
        for (int i = 0; i < kinds; i++)
            for (long call = 0; call < number(4 + 3 * i); call++)
                LAUNCH(kernels[i], NULL, {.spin_ns = (uint64_t)number(3 + 3 * i) * US});
        CU(cuStreamSynchronize, NULL);
    }
}
