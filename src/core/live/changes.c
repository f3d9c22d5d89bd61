#include "core/live/changes.h"

#include "core/live/lock.h"
#include "core/live/origins/shares.h"
#include "core/model/notes.h"

#include <sched.h>
#include <stdlib.h>

/* Each side sets its own and then reads the other's, so at least one of them sees a clash. */
static _Atomic(const struct kt_kernel *) being_copied, being_changed;

/* A queue, guarded by the core lock. */
static struct kt_change deferred[KT_MAX_DEFERRED_CHANGES];
static size_t first_deferred, deferred_count;

/* NULL when there is no memory. */
static struct kt_stats *stats_for(struct kt_shape *family, const struct kt_row_reading *reading)
{
    if (reading->may_compile && !family->first_calls)
        family->first_calls = calloc(1, sizeof *family->first_calls);
    return reading->may_compile ? family->first_calls : &family->stats;
}

static void add_reading(struct kt_cell *cell, const struct kt_row_reading *reading)
{
    struct kt_shape *shape = cell->shape;
    struct kt_kernel *kernel = shape->kernel;
    uint64_t ns = reading->ns;
    double weight = reading->warm_up ? 1 : reading->weight;
    struct kt_stats *stats = stats_for(shape->family, reading);

    if (!stats || !kt_stats_add_reading(stats, ns, weight))
        kt_note_no_memory();
    kt_estimate_add(&shape->time, (double)ns, weight, reading->warm_up);
    kt_estimate_add(&cell->time, (double)ns, weight, reading->warm_up);
    kt_shares_add(shape, reading->origin, reading->may_compile ? 0 : (double)ns, weight,
                  reading->warm_up);
    if (reading->launch_ns > 0)
        kt_estimate_add(&shape->launch, reading->launch_ns, weight, reading->warm_up);
    if (reading->warm_up && !reading->may_compile)
        shape->family->sampler.warm_up_ns = (float)ns;
    if (!reading->warm_up)
        kt_sampler_observe(&shape->sampler, (double)ns);
    if (!reading->warm_up && shape->family != shape)
        kt_sampler_observe(&shape->family->sampler, (double)ns);

    if (!kernel->has_reading)
        kernel->first_ns = ns;
    kernel->has_reading = true;
    kernel->last_ns = ns;
}

static void apply(const struct kt_change *change)
{
    switch (change->kind) {
    case KT_CHANGE_READING:
        add_reading(change->cell, &change->reading);
        break;
    case KT_CHANGE_LOST:
        change->cell->shape->family->stats.lost++;
        break;
    case KT_CHANGE_WORK:
        kt_work_add(&change->cell->work, &change->work);
        break;
    }
}

static bool try_to_apply(const struct kt_change *change)
{
    const struct kt_kernel *kernel = change->cell->shape->kernel;

    being_changed = kernel;
    bool is_free = being_copied != kernel;
    if (is_free)
        apply(change);
    atomic_store_explicit(&being_changed, NULL, memory_order_release);
    return is_free;
}

void kt_changes_apply(void)
{
    while (deferred_count && try_to_apply(&deferred[first_deferred])) {
        deferred_count--;
        /* Starting over keeps the pages of a queue that is never long untouched. */
        first_deferred = deferred_count ? (first_deferred + 1) % KT_MAX_DEFERRED_CHANGES : 0;
    }
}

void kt_changes_lock(void)
{
    for (;;) {
        kt_core_lock();
        kt_changes_apply();
        if (deferred_count < KT_MAX_DEFERRED_CHANGES)
            return;
        kt_core_unlock();
        sched_yield();
    }
}

void kt_change_make(const struct kt_change *change)
{
    /* A kernel's changes keep their order, which decides its first and last readings. */
    const struct kt_kernel *kernel = change->cell->shape->kernel;
    bool follows = deferred_count && deferred[first_deferred].cell->shape->kernel == kernel;

    if (follows || !try_to_apply(change))
        deferred[(first_deferred + deferred_count++) % KT_MAX_DEFERRED_CHANGES] = *change;
}

void kt_changes_drop(void)
{
    deferred_count = 0;
    /* A forked child inherits the mark of its parent's snapshot. */
    being_copied = NULL;
}

void kt_copy_begin(const struct kt_kernel *kernel)
{
    being_copied = kernel;
    if (being_changed == kernel) {
        /* That change is over once its thread lets go of the lock, and later ones are put off. */
        kt_core_lock();
        kt_core_unlock();
    }
}

void kt_copy_end(void)
{
    atomic_store_explicit(&being_copied, NULL, memory_order_release);
}
