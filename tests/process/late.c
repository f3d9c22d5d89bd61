/* A library of the program's. It starts before a preloaded one, and ends after it. */
#include "probe.h"

#include <stdlib.h>

#pragma weak probe_launch

static void (*at_end)(void);

void late_call(void (*function)(void))
{
    at_end = function;
}

__attribute__((constructor)) static void start(void)
{
    if (probe_launch && getenv("LAUNCH_IN_CONSTRUCTOR"))
        probe_launch("early", true);
}

__attribute__((destructor)) static void end(void)
{
    if (at_end)
        at_end();
}
