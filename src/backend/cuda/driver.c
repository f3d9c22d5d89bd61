#include "backend/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

struct kt_driver kt_driver;

bool kt_driver_load(void *(*lookup)(void *library, const char *symbol))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool loaded;
    if (loaded)
        return true;

    /* Outside the lock: a library's constructor may call a hook with the dynamic linker's held. */
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    struct kt_driver found = {0};
#define LOOK_UP(name, parameters) found.name = (__typeof__(found.name))lookup(library, #name);
#define LOOK_UP_BOTH(name, suffix, ...) LOOK_UP(name, ) LOOK_UP(name##suffix, )
    if (library) {
        KT_DRIVER_FUNCTIONS(LOOK_UP)
        KT_STREAM_COMMANDS(LOOK_UP_BOTH)
        KT_COPY_COMMANDS(LOOK_UP_BOTH)
    }
    dlerror(); /* What was not found is no error of the program's. */
    if (!library)
        return false;

    /* The reference is kept, so that these pointers outlive the program's dlclose. */
    pthread_mutex_lock(&lock);
    if (!loaded)
        kt_driver = found;
    loaded = true;
    pthread_mutex_unlock(&lock);
    return true;
}

bool kt_context_guard_begin(struct kt_context_guard *guard, CUcontext context)
{
    CUcontext current;

    *guard = (struct kt_context_guard){.capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    guard->relaxed = KT_CALL(cuThreadExchangeStreamCaptureMode, &guard->capture_mode);
    if (!guard->relaxed)
        return false;
    if (!context || (KT_CALL(cuCtxGetCurrent, &current) && current == context))
        return true;
    guard->pushed = KT_CALL(cuCtxPushCurrent_v2, context);
    if (!guard->pushed)
        kt_context_guard_end(guard);
    return guard->pushed;
}

void kt_context_guard_end(struct kt_context_guard *guard)
{
    CUcontext popped;
    if (guard->pushed)
        kt_driver.cuCtxPopCurrent_v2(&popped);
    if (guard->relaxed)
        kt_driver.cuThreadExchangeStreamCaptureMode(&guard->capture_mode);
}
