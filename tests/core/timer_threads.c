/* `timer_threads COUNT together|in-turn`: that many threads each time one task. All are joined at
 * the end, so that no two have the same pthread_t. */
#include <err.h>
#include <ktrace.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 512, STACK_BYTES = 1 << 20 };

static pthread_barrier_t all_timed;
static sem_t ended;
static pthread_key_t ending;
static bool together;

/* The second round of destructors comes after ktrace's own has run. */
static void say_ended(void *round)
{
    if (round == &ending)
        pthread_setspecific(ending, &ended);
    else
        sem_post(&ended);
}

static void *time_a_task(void *unused)
{
    ktrace_timer_stop(ktrace_timer_start(), "task", NULL);
    if (together)
        pthread_barrier_wait(&all_timed);
    pthread_setspecific(ending, &ending);
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    unsigned count = argc == 3 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    pthread_attr_t attributes;

    if (!count || count > MOST_THREADS)
        errx(EXIT_FAILURE, "usage: timer_threads COUNT together|in-turn");
    together = strcmp(argv[2], "together") == 0;
    pthread_barrier_init(&all_timed, NULL, count);
    sem_init(&ended, 0, 0);
    pthread_key_create(&ending, say_ended);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    for (unsigned i = 0; i < count; i++) {
        if (pthread_create(&threads[i], &attributes, time_a_task, NULL) != 0)
            errx(EXIT_FAILURE, "cannot start thread %u", i);
        if (!together)
            sem_wait(&ended);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
