#include "base/thread.h"

#include <signal.h>

static void *enter(void *task)
{
    const struct kt_thread *thread = task;
    pthread_setname_np(pthread_self(), thread->name);
    thread->run();
    return NULL;
}

bool kt_thread_create(pthread_t *thread, void *(*run)(void *), void *argument, size_t stack_bytes)
{
    pthread_attr_t attributes;
    sigset_t all, before;

    pthread_attr_init(&attributes);
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

bool kt_thread_start(const struct kt_thread *thread)
{
    pthread_t started;
    if (!kt_thread_create(&started, enter, (void *)thread, thread->stack_bytes))
        return false;
    pthread_detach(started);
    return true;
}

bool kt_thread_run(void *(*run)(void *), void *argument, size_t stack_bytes)
{
    pthread_t thread;
    int cancel_state;

    if (!kt_thread_create(&thread, run, argument, stack_bytes))
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}

bool kt_lock_within(pthread_mutex_t *lock, uint64_t wait_ns)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    wait_ns += (uint64_t)until.tv_nsec;
    until.tv_sec += (time_t)(wait_ns / KT_SECOND);
    until.tv_nsec = (long)(wait_ns % KT_SECOND);
    return pthread_mutex_timedlock(lock, &until) == 0;
}
