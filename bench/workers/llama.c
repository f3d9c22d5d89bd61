/* Preloaded, this makes a llama.cpp program a worker. It holds the program at its first generated
 * token. A step decodes that token, waits for the result and takes the token back, so that the
 * context does not grow and all steps are alike. */
#include "serve.h"

#include <dlfcn.h>
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The little of llama.h that this needs. Weak, since wrappers such as nsys load this too. */
struct llama_batch {
    int32_t n_tokens;
    void *arrays[6];
};
__attribute__((weak)) void *llama_get_memory(void *context);
__attribute__((weak)) int32_t llama_memory_seq_pos_max(void *memory, int32_t sequence);
__attribute__((weak)) bool llama_memory_seq_rm(void *memory, int32_t sequence, int32_t from,
                                               int32_t to);
__attribute__((weak)) float *llama_get_logits_ith(void *context, int32_t index);

static int32_t (*real_decode)(void *context, struct llama_batch batch);
static void *held_context;
static struct llama_batch held_batch;

static double decode_again(void)
{
    if (real_decode(held_context, held_batch) != 0)
        errx(EXIT_FAILURE, "llama_decode failed");
    float logit = *llama_get_logits_ith(held_context, -1);
    void *memory = llama_get_memory(held_context);
    llama_memory_seq_rm(memory, 0, llama_memory_seq_pos_max(memory, 0), -1);
    return logit;
}

int32_t llama_decode(void *context, struct llama_batch batch)
{
    real_decode = (__typeof__(real_decode))dlsym(RTLD_NEXT, "llama_decode");
    if (batch.n_tokens == 1 && !held_context) {
        held_context = context;
        held_batch = batch;
        serve(decode_again);
    }
    return real_decode(context, batch);
}
