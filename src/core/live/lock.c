#include "core/live/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void kt_core_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool kt_core_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void kt_core_unlock(void)
{
    pthread_mutex_unlock(&lock);
}
