#include "backend/vulkan/resolve/pending.h"

#include <pthread.h>
#include <stdlib.h>

#define POLL_EVERY_NS (200 * KT_MICROSECOND)
/* A thread that a fatal signal stopped may hold the lock for ever. */
#define LOCK_TIMEOUT_NS (250 * KT_MILLISECOND)

/* Guards the list, each run's results, each recording's `run`, and the devices' clocks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kt_vk_run *oldest, **list_end = &oldest;
static atomic_size_t started_count;

static void discard(struct kt_vk_run *run)
{
    if (run->link) {
        *run->link = run->next;
        if (run->next)
            run->next->link = run->link;
        else
            list_end = run->link;
        started_count--;
    }
    if (run->recording->run == run)
        run->recording->run = NULL;
    if (run->readback)
        run->readback->taken = false;
    kt_vk_recording_release(run->recording);
    kt_vk_recording_release(run->earlier);
    free(run);
}

static void finish(struct kt_vk_run *run)
{
    uint64_t began_ns = kt_now_ns();
    kt_vk_run_record(run);
    discard(run);
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

static bool read_results(struct kt_vk_run *run)
{
    if (!kt_vk_run_read(run))
        return false;
    run->results = KT_VK_ARRIVED;
    run->seen_ns = kt_now_ns();
    return true;
}

static void finish_arrived(bool all)
{
    for (struct kt_vk_run *run = oldest, *next; run; run = next) {
        next = run->next;
        if (read_results(run))
            finish(run);
        else if (!all)
            break;
    }
}

static void resolve(struct kt_vk_run *run)
{
    if (!read_results(run))
        run->results = KT_VK_MISSING;
    /* A run that is not in the list yet is still its submitter's, who will finish it. */
    if (run->link)
        finish(run);
    else
        run->recording->run = NULL;
}

struct kt_vk_run *kt_vk_pending_prepare(struct kt_vk_recording *recording, VkQueue queue)
{
    size_t stamps = (size_t)recording->ranges.count * KT_VK_BLOCK_STAMPS;
    struct kt_vk_run *run = kt_vk_allocate(sizeof *run + stamps * sizeof run->stamps[0] +
                                           recording->timings.count * sizeof *run->calls);
    if (!run)
        return NULL;

    recording->references++;
    run->recording = recording;
    run->calls = (struct kt_vk_timed_call *)&run->stamps[stamps];
    run->lane = KT_VK_KEY(queue);
    run->submitted_ns = kt_now_ns();
    if (!recording->simultaneous) {
        for (uint32_t i = 0; i < recording->ranges.count; i++)
            kt_vk_block_clear(recording->ranges.items[i].block, recording->ranges.items[i].used);
        recording->run = run;
    }
    return run;
}

void kt_vk_pending_start(struct kt_vk_run *run)
{
    pthread_mutex_lock(&lock);
    if (run->results == KT_VK_AWAITED) {
        run->link = list_end;
        *list_end = run;
        list_end = &run->next;
        started_count++;
    } else {
        finish(run);
    }
    pthread_mutex_unlock(&lock);
}

void kt_vk_pending_cancel(struct kt_vk_run *run)
{
    pthread_mutex_lock(&lock);
    discard(run);
    pthread_mutex_unlock(&lock);
}

void kt_vk_pending_poll(bool all)
{
    if (started_count && pthread_mutex_trylock(&lock) == 0) {
        KT_KEEP_ERRNO;
        finish_arrived(all);
        pthread_mutex_unlock(&lock);
    }
}

void kt_vk_pending_resolve(struct kt_vk_recording *recording)
{
    if (!recording->run)
        return;
    pthread_mutex_lock(&lock);
    /* The older runs go first, to keep the readings in order. */
    finish_arrived(false);
    if (recording->run)
        resolve(recording->run);
    pthread_mutex_unlock(&lock);
}

void kt_vk_pending_resolve_device(const struct kt_vk_device *device)
{
    KT_KEEP_ERRNO;
    pthread_mutex_lock(&lock);
    for (struct kt_vk_run *run = oldest, *next; run; run = next) {
        next = run->next;
        if (run->recording->device == device)
            resolve(run);
    }
    pthread_mutex_unlock(&lock);
}

void kt_vk_pending_collect(uint64_t deadline_ns)
{
    uint64_t lock_deadline_ns = kt_now_ns() + LOCK_TIMEOUT_NS;

    while (started_count) {
        bool locked = pthread_mutex_trylock(&lock) == 0;
        if (locked) {
            finish_arrived(true);
            pthread_mutex_unlock(&lock);
        }
        uint64_t now_ns = kt_now_ns();
        if (!started_count || (now_ns >= deadline_ns && (locked || now_ns >= lock_deadline_ns)))
            return;
        nanosleep(&(struct timespec){.tv_nsec = POLL_EVERY_NS}, NULL);
    }
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    kt_vk_lists_lock();
}

static void after_fork(void)
{
    kt_vk_lists_unlock();
    pthread_mutex_unlock(&lock);
}

/* A child drops the parent's runs unread: the driver's memory may not be mapped in it. */
static void after_fork_in_child(void)
{
    after_fork();
    for (struct kt_vk_run *run = oldest, *next; run; run = next) {
        next = run->next;
        discard(run);
    }
}

void kt_vk_pending_prepare_for_fork(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
