#include "interpose/cuda/hook_table.h"

#include "backend/cuda/source.h"
#include "interpose/next_dlsym.h"
#include "interpose/process/start.h"

#include <string.h>

#define HIDDEN __attribute__((visibility("hidden")))
extern HIDDEN struct kt_hook *first_hook[] __asm__("__start_kt_cuda_hooks");
extern HIDDEN struct kt_hook *end_of_hooks[] __asm__("__stop_kt_cuda_hooks");

bool kt_hook_start_backend(void)
{
    kt_process_enable_stacks();
    return kt_cuda_start(kt_libc_dlsym());
}

struct kt_hook *kt_hook_named(const char *symbol)
{
    for (struct kt_hook **hook = first_hook; hook != end_of_hooks; hook++)
        if (strcmp((*hook)->symbol, symbol) == 0)
            return *hook;
    return NULL;
}

void *kt_hook_instead_of(void *function)
{
    for (struct kt_hook **hook = first_hook; function && hook != end_of_hooks; hook++)
        if (*(*hook)->driver_function == function)
            return (*hook)->handed_out;
    return function;
}
