#include "backend/cuda/failure/fault.h"

#include "backend/cuda/failure/suspects.h"

#include <string.h>

/* The errors that every later call in the context gives again. */
static const struct sticky_error {
    CUresult code;
    const char *text;
} sticky_errors[] = {
    {214, "uncorrectable memory error (CUDA_ERROR_ECC_UNCORRECTABLE)"},
    {220, "uncorrectable NVLink error (CUDA_ERROR_NVLINK_UNCORRECTABLE)"},
    {226, "contained error (CUDA_ERROR_CONTAINED)"},
    {700, "illegal address (CUDA_ERROR_ILLEGAL_ADDRESS)"},
    {702, "kernel timed out (CUDA_ERROR_LAUNCH_TIMEOUT)"},
    {710, "device-side assert (CUDA_ERROR_ASSERT)"},
    {714, "stack error (CUDA_ERROR_HARDWARE_STACK_ERROR)"},
    {715, "illegal instruction (CUDA_ERROR_ILLEGAL_INSTRUCTION)"},
    {716, "misaligned address (CUDA_ERROR_MISALIGNED_ADDRESS)"},
    {717, "wrong address space (CUDA_ERROR_INVALID_ADDRESS_SPACE)"},
    {718, "invalid program counter (CUDA_ERROR_INVALID_PC)"},
    {719, "trap or other exception (CUDA_ERROR_LAUNCH_FAILED)"},
    {721, "tensor memory not freed (CUDA_ERROR_TENSOR_MEMORY_LEAK)"},
    {911, "error in an external device (CUDA_ERROR_EXTERNAL_DEVICE)"},
};

static _Atomic(const char *) error;
static struct kt_suspects suspects;

static const char *text_of(CUresult result)
{
    for (size_t i = 0; i < KT_LENGTH(sticky_errors); i++)
        if (sticky_errors[i].code == result)
            return sticky_errors[i].text;
    return NULL;
}

bool kt_is_fault(CUresult result)
{
    return text_of(result);
}

static CUresult ask(const struct kt_cuda_context *context)
{
    struct kt_context_guard guard;

    if (!context->fault_probe || !kt_context_guard_begin(&guard, context->handle))
        return CUDA_ERROR_NOT_READY;
    CUresult result = kt_driver.cuEventQuery(context->fault_probe);
    kt_context_guard_end(&guard);
    return result;
}

static bool is_sound(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->lifetime_lock) != 0)
        return false;
    bool sound = !context->handle || ask(context) == CUDA_SUCCESS;
    pthread_mutex_unlock(&context->lifetime_lock);
    return sound;
}

/* A call need not fail for the current context, and a fault can end several. */
static void keep(const char *text)
{
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next)
        context->has_failed = !kt_cuda_contexts->next || !is_sound(context);
    if (!kt_suspects_lock())
        return;
    for (struct kt_cuda_context *context = kt_cuda_contexts; context && !error;
         context = context->next) {
        if (context->has_failed) {
            kt_suspects_narrow(context);
            kt_suspects_find(&suspects, context);
        }
    }
    if (!error)
        error = text;
    kt_suspects_unlock();
}

bool kt_fault_noticed(CUresult result)
{
    KT_KEEP_ERRNO;
    const char *text = text_of(result);

    if (text && !error)
        keep(text);
    return text && error;
}

bool kt_fault_probe(struct kt_cuda_context *context)
{
    return kt_fault_noticed(ask(context));
}

bool kt_fault_is_known(void)
{
    return error;
}

bool kt_fault_describe(struct kt_failure *failure)
{
    if (!error)
        return false;
    failure->kind = KT_FAILURE_FAULT;
    failure->error = strdup(error);
    kt_suspects_describe(&suspects, failure);
    return true;
}

void kt_fault_forget(void)
{
    error = NULL;
    suspects.count = suspects.launches_left_out = 0;
}
