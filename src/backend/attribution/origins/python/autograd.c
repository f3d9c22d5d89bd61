#include "backend/attribution/origins/python/autograd.h"

#include "base/base.h"

#include <dlfcn.h>
#include <stdatomic.h>

typedef int pass_function(void);

/* The reference is kept, so that the function stays. */
static KT_RARE pass_function *find_function(void)
{
    void *torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    void *found = torch ? dlsym(torch, "_ZN5torch8autograd25get_current_graph_task_idEv") : NULL;

    dlerror();
    return (pass_function *)found;
}

int kt_autograd_pass(void)
{
    static atomic_bool was_sought;
    static _Atomic(pass_function *) function;

    if (!was_sought && !atomic_exchange(&was_sought, true))
        function = find_function();
    pass_function *pass = function;
    return pass ? pass() : KT_NO_BACKWARD_PASS;
}
