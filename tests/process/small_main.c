/* Linked with --wrap=main, it runs a whole program on a small stack, with its exit handlers. */
#include "small_stack.h"

#include <stdlib.h>

int __real_main(int count, char **words);

static int word_count;
static char **all_words;

static void run_main(void)
{
    exit(__real_main(word_count, all_words));
}

int __wrap_main(int count, char **words)
{
    word_count = count;
    all_words = words;
    on_small_stack(run_main);
    return 1;
}
