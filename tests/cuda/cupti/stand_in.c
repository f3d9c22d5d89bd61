/* Stands in for libcupti. It refuses to stop what was not started, so a lost call shows. */
#include "api/cupti.h"

#include <stdbool.h>

static bool enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL + 1];

static int set(int kind, bool on)
{
    if (kind <= 0 || kind > CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || enabled[kind] == on)
        return CUPTI_ERROR_INVALID_KIND;
    enabled[kind] = on;
    return CUPTI_SUCCESS;
}

int cuptiActivityEnable(int kind)
{
    return set(kind, true);
}

int cuptiActivityDisable(int kind)
{
    return set(kind, false);
}
