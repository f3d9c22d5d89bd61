#include "small_stack.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static void *enter(void *run)
{
    const char *taken_bytes = getenv("STACK_TAKEN");
    volatile char taken[1 + (taken_bytes ? strtoul(taken_bytes, NULL, 10) : 0)];

    taken[0] = 0;
    ((void (*)(void))run)();
    return taken[0] ? run : NULL;
}

void on_small_stack(void (*run)(void))
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    /* A wide guard, so that a large frame cannot step over it. */
    if (pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) != 0 ||
        pthread_attr_setguardsize(&attributes, 1 << 20) != 0 ||
        pthread_create(&thread, &attributes, enter, (void *)run) != 0)
        abort();
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
