/* What each kind of operation does, and what it waits for. */
#include "driver/operation.h"

#include <string.h>

enum { MOST_MOVED_BYTES = 64 << 10 };

uint64_t job_length_ns(const struct job *job)
{
    return later(job->spin_ns, EMPTY_KERNEL_NS);
}

void job_count(const struct job *job, struct tally *tally, uint32_t operand)
{
    uint64_t value = job->value + operand;
    uint64_t chain = __atomic_load_n(&tally->chain, __ATOMIC_RELAXED);
    __atomic_store_n(&tally->chain, chain * CHAIN_FACTOR + value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->sum, value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->runs, 1, __ATOMIC_RELEASE);
}

static void fault(const struct operation *operation, CUresult error)
{
    if (operation->context->fault)
        return;
    operation->context->fault = error;
    operation->context->fault_ns = operation->start_ns;
}

void *effect_reach(const struct operation *operation, CUdeviceptr address, size_t bytes)
{
    void *memory = address ? memory_at(address, bytes) : NULL;
    if (address && !memory)
        fault(operation, CUDA_ERROR_ILLEGAL_ADDRESS);
    return memory;
}

static uint32_t read_word(const struct operation *operation, CUdeviceptr address)
{
    const uint32_t *word = effect_reach(operation, address, sizeof *word);
    return word ? __atomic_load_n(word, __ATOMIC_ACQUIRE) : 0;
}

static void raise_word(const struct operation *operation, CUdeviceptr address)
{
    uint32_t *word = effect_reach(operation, address, sizeof *word);
    if (word)
        __atomic_store_n(word, 1, __ATOMIC_RELEASE);
}

/* After a fault, nothing runs. */
static enum step step_of(const struct operation *operation)
{
    return operation->context->fault ? STEP_NOTHING : operation->work.step;
}

static void *call_host_function(void *argument)
{
    struct operation *operation = argument;
    operation->work.host.fn(operation->work.host.userData);
    operation->returned = true;
    return NULL;
}

void effect_begin(struct operation *operation)
{
    enum step step = step_of(operation);
    if (step == STEP_JOB)
        raise_word(operation, operation->work.job.signal);
    if (step == STEP_HOST)
        start_driver_thread(call_host_function, operation);
    else
        operation->returned = true;
}

bool effect_is_held(struct operation *operation)
{
    const struct work *work = &operation->work;
    switch (step_of(operation)) {
    case STEP_JOB:
        return work->job.await && !read_word(operation, work->job.await);
    case STEP_GATE:
        return gate_is_held(operation);
    case STEP_WAIT_VALUE: {
        uint32_t word = read_word(operation, work->wait.word);
        return work->wait.exact ? word != work->wait.value : (int32_t)(word - work->wait.value) < 0;
    }
    default:
        return !operation->returned;
    }
}

static uint64_t run_job(const struct operation *operation)
{
    const struct job *job = &operation->work.job;
    if (operation->gave_up)
        raise_word(operation, job->gave_up);
    if (job->traps)
        fault(operation, CUDA_ERROR_LAUNCH_FAILED);
    struct tally *tally = effect_reach(operation, job->tally, sizeof *tally);
    if (tally && !job->traps)
        job_count(job, tally, read_word(operation, job->operand));
    return job_length_ns(job) - EMPTY_KERNEL_NS;
}

static void fill_row(const struct transfer *transfer, char *row)
{
    if (transfer->element_bytes == sizeof(uint32_t)) {
        for (size_t i = 0; i < transfer->bytes / sizeof(uint32_t); i++)
            __atomic_store_n((uint32_t *)row + i, transfer->value, __ATOMIC_RELEASE);
        return;
    }
    for (size_t at = 0; at < transfer->bytes; at += transfer->element_bytes)
        memcpy(row + at, &transfer->value, transfer->element_bytes);
}

static uint64_t run_transfer(const struct operation *operation)
{
    const struct transfer *transfer = &operation->work.memory;
    /* Moving all of a large one would only slow the tests. */
    size_t bytes = transfer->bytes < MOST_MOVED_BYTES ? transfer->bytes : MOST_MOVED_BYTES;

    for (size_t row = 0; row < transfer->rows; row++) {
        CUdeviceptr target = transfer->to + row * transfer->to_pitch;
        CUdeviceptr source = transfer->from + row * transfer->from_pitch;
        void *to = transfer->to_pageable ? host_address(target)
                                         : effect_reach(operation, target, transfer->bytes);
        const void *from = transfer->from_pageable
                               ? host_address(source)
                               : effect_reach(operation, source, transfer->bytes);
        if (to)
            stamps_overwrite(to, transfer->bytes);
        if (to && from)
            memmove(to, from, bytes);
        else if (to && operation->work.step == STEP_SET)
            fill_row(transfer, to);
    }
    free(transfer->staging);
    return transfer->length_ns;
}

uint64_t effect_finish(struct operation *operation)
{
    switch (step_of(operation)) {
    case STEP_JOB:
        return run_job(operation);
    case STEP_STAMP:
        stamp_store(operation);
        return 0;
    case STEP_GATE:
        gate_pass(operation);
        return 0;
    case STEP_EVENT:
        return EVENT_NS;
    case STEP_SET:
    case STEP_COPY:
        return run_transfer(operation);
    default:
        return 0;
    }
}

bool effect_is_seen_by_host(const struct work *work)
{
    return (work->step == STEP_JOB && work->job.signal) || work->step == STEP_HOST;
}
