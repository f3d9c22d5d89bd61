/* Loading PTX. Only each entry's name, parameter and arrays are read, not its instructions. */
#include "driver/kernel.h"
#include "driver/stream.h"

#include <string.h>

enum { REGISTERS = 24 };

static enum step step_of(const char *name)
{
    if (strcmp(name, "ktrace_stamp") == 0)
        return STEP_STAMP;
    if (strcmp(name, "ktrace_double_stamp") == 0)
        return STEP_DOUBLE_STAMP;
    return strcmp(name, "ktrace_gate") == 0 ? STEP_GATE : STEP_JOB;
}

static CUfunction function_new(CUmodule module, const char *name, size_t name_bytes)
{
    CUfunction function = object_new(KERNEL, sizeof *function, module->object.context);
    function->object.profilers = module->object.profilers;
    function->module = module;
    function->index = module->functions.count;
    function->name = memcpy(zeroed(name_bytes + 1), name, name_bytes);
    function->step = step_of(function->name);
    APPEND(module->functions, function);
    return function;
}

static const char *find(const char *start, const char *end, const char *word)
{
    return memmem(start, (size_t)(end - start), word, strlen(word));
}

/* The size of the byte array that a directive such as ".local .align" declares, or 0. */
static unsigned array_bytes(const char *start, const char *end, const char *directive)
{
    const char *at = find(start, end, directive);
    at = at ? find(at, end, "[") : NULL;
    return at ? (unsigned)strtoul(at + 1, NULL, 10) : 0;
}

/* CUDA 11.4 reads PTX 7.4, and 13.0 reads 9.0. */
static CUresult check_header(const char *ptx)
{
    static const char version_word[] = ".version ", target_word[] = ".target sm_";

    const char *version = strstr(ptx, version_word), *target = strstr(ptx, target_word);
    if (!version || !target)
        return CUDA_ERROR_INVALID_PTX;
    char *minor;
    long major = strtol(version + strlen(version_word), &minor, 10);
    if ((major + 4) * 1000 + strtol(minor + 1, NULL, 10) * 10 > driver_version)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    unsigned long capability = strtoul(target + strlen(target_word), NULL, 10);
    bool fits =
        capability <= settings.capability && (capability >= 90 || !strstr(ptx, "griddepcontrol"));
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

/* Loading a module waits for the device. */
static void load_module(CUcontext context)
{
    context_wait_locked(context);
    engine_spend(HOST_LOAD_NS);
}

static CUresult parse(CUmodule *module, const char *ptx, CUcontext context)
{
    static const char entry[] = ".entry ";

    const char *end = ptx + strlen(ptx);
    TRY(check_header(ptx));
    if (context)
        load_module(context);
    *module = object_new(MODULE, sizeof **module, context);
    for (const char *at = find(ptx, end, entry); at;) {
        const char *name = at + strlen(entry);
        at = find(name, end, entry);
        const char *stop = at ? at : end;
        CUfunction function = function_new(*module, name, strcspn(name, "( \n{"));
        function->takes_job = find(name, stop, " job[");
        const char *trigger = find(name, stop, "griddepcontrol.launch_dependents");
        function->triggers_early = trigger && !find(name, trigger, "griddepcontrol.wait");
        function->shared_bytes = array_bytes(name, stop, ".shared .align");
        function->local_bytes = array_bytes(name, stop, ".local .align");
    }
    return CUDA_SUCCESS;
}

static void module_free(CUmodule module)
{
    for (size_t i = module->functions.count; i-- > 0;) {
        char *name = module->functions.items[i]->name;
        explicit_bzero(name, strlen(name));
        free(name);
        object_free(module->functions.items[i]);
    }
    free(module->functions.items);
    object_free(module);
}

void modules_end(CUcontext context)
{
    EACH(CUmodule, module, MODULE)
        if (module->object.context == context)
            module_free(module);
}

static CUmodule library_module(CUmodule library, CUcontext context)
{
    EACH(CUmodule, module, MODULE)
        if (module->library == library && module->object.context == context)
            return module;

    load_module(context);
    CUmodule module = object_new(MODULE, sizeof *module, context);
    module->object.profilers = library->object.profilers;
    module->library = library;
    for (size_t i = 0; i < library->functions.count; i++) {
        CUfunction kernel = library->functions.items[i];
        CUfunction function = function_new(module, kernel->name, strlen(kernel->name));
        function->takes_job = kernel->takes_job;
        function->triggers_early = kernel->triggers_early;
        function->shared_bytes = kernel->shared_bytes;
        function->local_bytes = kernel->local_bytes;
    }
    return module;
}

static void load(CUfunction function)
{
    if (function->loaded)
        return;
    engine_spend(HOST_LOAD_NS);
    function->loaded = true;
}

CUresult function_resolve(CUfunction *function, CUcontext context)
{
    TRY(object_check(*function, KERNEL));
    if (!(*function)->object.context)
        *function =
            library_module((*function)->module, context)->functions.items[(*function)->index];
    if ((*function)->object.context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    load(*function);
    return CUDA_SUCCESS;
}

/* Tells a CUfunction from a CUkernel, and a CUmodule from a CUlibrary. */
static CUresult check_handle(const void *handle, enum kind kind, bool has_context)
{
    TRY(object_check(handle, kind));
    bool has = ((const struct object *)handle)->context;
    return has == has_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult look_up(CUfunction *function, CUmodule module, const char *name)
{
    for (size_t i = 0; name && i < module->functions.count; i++) {
        if (strcmp(module->functions.items[i]->name, name) == 0) {
            *function = module->functions.items[i];
            return CUDA_SUCCESS;
        }
    }
    return name ? CUDA_ERROR_NOT_FOUND : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER_IF(strstr(image, ".entry ktrace_"));
    CUcontext context;
    TRY(context_current(&context));
    TRY(capture_check_unsafe());
    return parse(module, image, context);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER_ON(module);
    TRY(check_handle(module, MODULE, true));
    TRY(capture_check_unsafe());
    context_wait_locked(module->object.context);
    module_free(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER_ON(module);
    TRY(check_handle(module, MODULE, true));
    TRY(look_up(function, module, name));
    load(*function);
    return CUDA_SUCCESS;
}

/* These come with their code not yet loaded. */
CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule module)
{
    ENTER_ON(module);
    TRY(check_handle(module, MODULE, true));
    for (size_t i = 0; i < count && i < module->functions.count; i++)
        functions[i] = module->functions.items[i];
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count)
{
    ENTER_FORWARDED();
    (void)jit_options, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    CUmodule module;
    TRY(parse(&module, image, NULL));
    *library = (CUlibrary)module;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER_FORWARDED();
    TRY(check_handle(library, MODULE, false));
    EACH(CUmodule, module, MODULE) {
        if (module->library == (CUmodule)library) {
            context_wait_locked(module->object.context);
            module_free(module);
        }
    }
    module_free((CUmodule)library);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER_FORWARDED();
    TRY(check_handle(library, MODULE, false));
    CUfunction function;
    TRY(look_up(&function, (CUmodule)library, name));
    *kernel = (CUkernel)function;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    ENTER_FORWARDED();
    CUcontext context;
    TRY(check_handle(library, MODULE, false));
    TRY(context_current(&context));
    *module = library_module((CUmodule)library, context);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    ENTER_FORWARDED();
    CUcontext context;
    TRY(check_handle(kernel, KERNEL, false));
    TRY(context_current(&context));
    *function = (CUfunction)kernel;
    return function_resolve(function, context);
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    ENTER();
    TRY(check_handle(kernel, KERNEL, false));
    *name = ((CUfunction)kernel)->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    ENTER();
    TRY(check_handle(function, KERNEL, true));
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    ENTER();
    TRY(check_handle(function, KERNEL, true));
    *module = function->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction function)
{
    ENTER();
    TRY(check_handle(function, KERNEL, true));
    load(function);
    return CUDA_SUCCESS;
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function)
{
    ENTER();
    TRY(check_handle(function, KERNEL, true));
    *state =
        function->loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
    return CUDA_SUCCESS;
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    const int values[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MAX_BLOCK_THREADS,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)function->shared_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)function->local_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = REGISTERS,
    };
    return attribute < sizeof values / sizeof *values ? values[attribute] : 0;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    ENTER();
    TRY(check_handle(function, KERNEL, true));
    if (!function->loaded && attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        return CUDA_ERROR_FUNCTION_NOT_LOADED;
    *value = attribute_of(function, attribute);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device)
{
    ENTER();
    TRY(check_handle(kernel, KERNEL, false));
    TRY(device_check(device));
    *value = attribute_of((CUfunction)kernel, attribute);
    return CUDA_SUCCESS;
}

int function_blocks_per_multiprocessor(CUfunction function, unsigned threads, size_t shared_bytes)
{
    size_t warps = (threads + WARP_THREADS - 1) / WARP_THREADS;
    size_t by_threads = MULTIPROCESSOR_THREADS / WARP_THREADS / warps;
    size_t by_memory = MULTIPROCESSOR_SHARED_BYTES / (function->shared_bytes + shared_bytes + 1024);
    size_t blocks = by_threads < by_memory ? by_threads : by_memory;
    return blocks < MULTIPROCESSOR_BLOCKS ? (int)blocks : MULTIPROCESSOR_BLOCKS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    TRY(function_resolve(&function, context));
    if (threads <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    *blocks = function_blocks_per_multiprocessor(function, (unsigned)threads, shared_bytes);
    return CUDA_SUCCESS;
}
