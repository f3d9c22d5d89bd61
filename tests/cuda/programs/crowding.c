/* A small kernel beside another stream's large one. Its spin stands in for the wait for room. */
#include "programs/program.h"

enum { LARGE_NS = 200 * US, FILLING_BLOCKS = 100000 };

/* STEPS steps, in which the small kernel's time is that of one that is "queued" behind the large
 * one, that runs "beside" one that leaves room, or whose work "varies" in the large one's stream.
 */
SCENARIO(crowded)
{
    struct kernel *large = KERNEL("large"), *small = KERNEL("small");
    CUstream first = new_stream(CU_STREAM_NON_BLOCKING);
    CUstream second = word_is(0, "varies") ? first : new_stream(CU_STREAM_NON_BLOCKING);

    for (long step = 0; step < number(1); step++) {
        bool is_brief = word_is(0, "varies") && step % 50 == 0;
        LAUNCH(large, first, {.spin_ns = LARGE_NS}, {word_is(0, "beside") ? 8 : FILLING_BLOCKS});
        LAUNCH(small, second, {.spin_ns = is_brief ? 2 * US : LARGE_NS});
        CU(cuCtxSynchronize);
    }
}
