/* mix-API ROUNDS WORK:CALLS...: prints "ready", and starts when its input ends. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>

#define COMPUTE(name) {#name, true, 128},
#define MEMORY(name) {#name, false, 1024},
const struct mix_kernel mix_kernels[MIX_KERNEL_COUNT] = {MIX_KERNELS(COMPUTE, MEMORY)};

int main(int argc, char **argv)
{
    uint32_t work[MIX_KERNEL_COUNT], calls[MIX_KERNEL_COUNT];

    if (argc != 2 + MIX_KERNEL_COUNT) {
        fprintf(stderr, "usage: %s ROUNDS WORK:CALLS (%d times)\n", argv[0], MIX_KERNEL_COUNT);
        return 2;
    }
    for (int i = 0; i < MIX_KERNEL_COUNT; i++) {
        char *end;
        work[i] = (uint32_t)strtoul(argv[2 + i], &end, 10);
        calls[i] = *end ? (uint32_t)strtoul(end + 1, NULL, 10) : 1;
    }
    mix_open();
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        ;
    for (unsigned long left = strtoul(argv[1], NULL, 10); left; left--)
        mix_round(work, calls);
    return 0;
}
