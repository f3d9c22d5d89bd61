/* Every hook of a driver function. hook.h defines them. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

struct kt_hook {
    const char *symbol;
    void *const *driver_function; /* In kt_driver. */
    void *exported;       /* For programs that link the driver. It calls the next definition. */
    void *handed_out;     /* For programs that look it up. It calls the driver's. */
    _Atomic(void *) next; /* What `exported` calls; NULL until the driver is loaded. */
};

/* False while the program has not loaded the driver. */
bool kt_hook_start_backend(void);

/* The hook to hand out for a function of the driver's, or else that function. */
void *kt_hook_instead_of(void *function);

/* NULL for a function that has none. */
struct kt_hook *kt_hook_named(const char *symbol);
