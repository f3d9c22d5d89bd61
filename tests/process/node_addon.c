/* Node.js loads it with process.dlopen. */
#include "probe.h"

#pragma weak probe_launch

void *napi_register_module_v1(void *environment, void *exports)
{
    (void)environment;
    for (int i = 0; i < 3; i++)
        probe_launch("a", true);
    return exports;
}
