#pragma once

#include "base/base.h"

#include <pthread.h>

struct kt_thread {
    const char *name; /* Up to 15 bytes, starting with "ktrace". */
    void (*run)(void);
    size_t stack_bytes; /* 0 for the default. */
};

/* Starts a detached thread that takes no signal. The description must outlive it. */
bool kt_thread_start(const struct kt_thread *thread);

/* Calls `run` on a thread that takes no signal, and waits for it. False when none could start. */
bool kt_thread_run(void *(*run)(void *), void *argument, size_t stack_bytes);

/* Takes the lock, unless that takes longer than `wait_ns`. */
bool kt_lock_within(pthread_mutex_t *lock, uint64_t wait_ns);

/* Starts a thread that takes no signal, for the caller to join or detach. */
bool kt_thread_create(pthread_t *thread, void *(*run)(void *), void *argument, size_t stack_bytes);
