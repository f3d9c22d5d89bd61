/* The driver's own entry points. Calls through them do not pass ktrace's hooks. */
#pragma once

#include "backend/cuda/abi_commands.h"
#include "backend/cuda/abi_copies.h"
#include "base/base.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define KT_POINTER(name, parameters) CUresult(*name) parameters;
#define KT_POINTERS(name, suffix, stream, holds_queue, parameters, arguments) \
    KT_POINTER(name, parameters) KT_POINTER(name##suffix, parameters)
#define KT_COPY_POINTERS(name, suffix, stream, parameters, ...) \
    KT_POINTER(name, parameters) KT_POINTER(name##suffix, parameters)
struct kt_driver {
    KT_DRIVER_FUNCTIONS(KT_POINTER)
    KT_STREAM_COMMANDS(KT_POINTERS)
    KT_COPY_COMMANDS(KT_COPY_POINTERS)
};

/* Constant once kt_driver_load() has returned true. What an old driver lacks is NULL. */
extern struct kt_driver kt_driver;

/* Any thread. False while the program has not loaded the driver: ktrace never loads it first. */
bool kt_driver_load(void *(*lookup)(void *library, const char *symbol));

/* Whether the driver has the function, and the call succeeded. */
#define KT_CALL(name, ...) (kt_driver.name && kt_driver.name(__VA_ARGS__) == CUDA_SUCCESS)

/* While a guard is held its context is current, and no call can spoil another thread's capture. */
struct kt_context_guard {
    int capture_mode;
    bool relaxed, pushed;
};

/* The context may be NULL. After false there is nothing to end. */
bool kt_context_guard_begin(struct kt_context_guard *guard, CUcontext context);
void kt_context_guard_end(struct kt_context_guard *guard);
