#include "backend/cuda/failure/trail.h"

#include "core/model/options.h"

#include <stdlib.h>

/* Past this many destroyed streams that nobody waited for, the oldest is taken to have finished. */
enum { MOST_LEFT_BEHIND = 64 };

static struct kt_trail *find_unused(struct kt_trail *list)
{
    struct kt_trail *oldest = NULL;
    unsigned left_behind = 0;

    for (struct kt_trail *trail = list; trail; trail = trail->next) {
        if (!trail->left_ns)
            continue;
        if (!kt_trail_may_be_busy(trail))
            return trail;
        if (!left_behind++ || trail->left_ns < oldest->left_ns)
            oldest = trail;
    }
    if (left_behind < MOST_LEFT_BEHIND)
        return NULL;
    kt_trail_finish(oldest, oldest->left_ns, 0);
    return oldest;
}

struct kt_trail *kt_trail_take(_Atomic(struct kt_trail *) *list, CUcontext owner)
{
    struct kt_trail *trail = find_unused(*list);

    if (!trail) {
        trail = calloc(1, sizeof *trail);
        if (!trail)
            return NULL;
        pthread_mutex_init(&trail->mark_lock, NULL);
        trail->is_marked = kt_settings()->mark;
        trail->next = *list;
        *list = trail;
    }
    /* Short-lived streams then touch only the first page. A mark may still hold an old number. */
    if (!trail->is_marked)
        trail->length = 0;
    trail->owner = owner;
    trail->left_ns = 0;
    trail->blocks_legacy = false;
    return trail;
}

void kt_trail_leave(struct kt_trail *trail)
{
    trail->left_ns = kt_now_ns();
}

static void raise_to(_Atomic uint64_t *kept_ns, uint64_t ns)
{
    for (uint64_t before_ns = *kept_ns; before_ns < ns;)
        if (atomic_compare_exchange_weak(kept_ns, &before_ns, ns))
            return;
}

void kt_trail_finish(struct kt_trail *trail, uint64_t queued_ns, uint64_t ended_ns)
{
    if (!trail || queued_ns <= trail->finished_ns)
        return;
    /* A program that keeps waiting for an idle stream sees no progress. */
    if (kt_trail_may_be_busy(trail))
        raise_to(&trail->progress_ns, ended_ns);
    raise_to(&trail->finished_ns, queued_ns);
}

uint64_t kt_trail_last_queued_ns(struct kt_trail *trail)
{
    uint64_t length = trail->length, queued_ns = 0;

    for (uint64_t number = length; !queued_ns && number > kt_trail_oldest(length); number--)
        queued_ns = kt_trail_at(trail, number - 1)->queued_ns;
    return queued_ns;
}

bool kt_trail_may_be_busy(struct kt_trail *trail)
{
    return kt_trail_last_queued_ns(trail) > trail->finished_ns;
}
