#include "core/thread.h"

#include <pthread.h>
#include <signal.h>

static void *enter(void *task)
{
    const struct kt_thread *thread = task;
    pthread_setname_np(pthread_self(), thread->name);
    thread->run();
    return NULL;
}

bool kt_thread_start(const struct kt_thread *thread)
{
    pthread_attr_t attributes;
    pthread_t started;
    sigset_t all, before;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (thread->stack_bytes)
        pthread_attr_setstacksize(&attributes, thread->stack_bytes);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&started, &attributes, enter, (void *)thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error == 0;
}
