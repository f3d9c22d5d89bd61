#include "backend/cuda/failure/suspects.h"

#include "backend/cuda/failure/events.h"
#include "backend/cuda/failure/marks.h"
#include "backend/cuda/graph/graph.h"
#include "backend/symbols/demangle.h"
#include "base/thread.h"
#include "core/live/origins/where.h"
#include "core/model/options.h"

#include <stdlib.h>

/* An executable's lock is held across its launch, which blocks when the stream is full. */
#define PATIENCE_NS (20 * KT_MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool kt_suspects_lock(void)
{
    return kt_lock_within(&lock, KT_SECOND);
}

void kt_suspects_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void kt_suspects_forget(void)
{
    pthread_mutex_init(&lock, NULL);
}

void kt_suspects_narrow(struct kt_cuda_context *context)
{
    kt_timers_read(&context->timers);
    kt_twins_read(context);
    kt_events_settle(context->trails);
}

static void add(struct kt_suspects *suspects, struct kt_live_suspect added)
{
    for (size_t i = 0; i < suspects->count; i++) {
        struct kt_live_suspect *kept = &suspects->list[i];
        if (kept->kernel == added.kernel && kept->origin == added.origin &&
            kept->graph == added.graph && !kept->is_twin && !added.is_twin) {
            kept->launches += added.launches;
            if (added.queued_ns < kept->queued_ns)
                kept->queued_ns = added.queued_ns;
            return;
        }
    }
    if (suspects->count < KT_MAX_SUSPECTS)
        suspects->list[suspects->count++] = added;
    else
        suspects->launches_left_out += added.launches;
}

static void add_entry(struct kt_suspects *suspects, const struct kt_trail_entry *entry)
{
    const struct kt_shape *shape = entry->shape;
    uint32_t origin = entry->origin;

    add(suspects, (struct kt_live_suspect){
                      shape ? shape->kernel : NULL, origin || !shape ? origin : shape->last_origin,
                      1, entry->queued_ns, entry->graph, entry->flags & KT_TRAIL_TWIN});
}

/* A marked launch is in flight only if the mark names it. One with no mark, such as a copy, may be
 * unless it is before that launch or behind the next mark. */
static void add_trail(struct kt_suspects *suspects, struct kt_trail *trail, bool by_marks)
{
    uint64_t running, length = trail->length;
    bool is_running = by_marks && kt_marks_read(trail, &running) && running < length &&
                      running >= kt_trail_oldest(length);

    for (uint64_t number = is_running ? running : kt_trail_oldest(length); number < length;
         number++) {
        const struct kt_trail_entry *entry = kt_trail_at(trail, number);
        unsigned flags = by_marks ? entry->flags : 0;
        if (entry->queued_ns <= trail->finished_ns)
            continue;
        if (!(flags & KT_TRAIL_START_MARKED) || (is_running && number == running))
            add_entry(suspects, entry);
        if (is_running && flags & (number == running ? KT_TRAIL_END_MARKED : KT_TRAIL_START_MARKED))
            return;
    }
}

struct expansion {
    struct kt_suspects *suspects;
    const struct kt_live_suspect *graph;
    uint32_t added;
};

static void add_kernel(const struct kt_shape *shape, uint32_t origin, void *given)
{
    struct expansion *expansion = given;
    const struct kt_live_suspect *graph = expansion->graph;

    /* A graph's kernels keep their order among themselves. */
    add(expansion->suspects,
        (struct kt_live_suspect){shape->kernel, origin ? origin : graph->origin, graph->launches,
                                 graph->queued_ns == KT_STILL_CALLING
                                     ? KT_STILL_CALLING
                                     : graph->queued_ns + expansion->added});
    expansion->added++;
}

static void add_kernels(struct expansion *expansion, const struct kt_executable *executable)
{
    const struct kt_topology *topology = &executable->topology;

    if (expansion->graph->is_twin && executable->twin)
        kt_twin_each_unfinished(executable->twin, expansion->graph->queued_ns, kt_settings()->mark,
                                add_kernel, expansion);
    if (expansion->added)
        return;
    for (uint32_t i = 0; i < topology->node_count; i++)
        if (kt_topology_node_runs_kernel(&topology->nodes[i]))
            add_kernel(topology->nodes[i].shape, topology->nodes[i].origin, expansion);
    for (uint32_t i = 0; i < executable->count_length; i++) {
        const struct kt_graph_count *count = &executable->counts[i];
        for (uint64_t call = 0; count->bytes && call < count->calls; call++)
            add_kernel(count->shape, count->shape->last_origin, expansion);
    }
}

/* A graph that has been changed or destroyed since its launch stands for its kernels. */
static void add_graph(struct kt_suspects *suspects, const struct kt_live_suspect *graph)
{
    struct kt_executable *executable = kt_executable_lock_within(graph->graph, PATIENCE_NS);
    struct expansion expansion = {suspects, graph};

    if (executable) {
        if (executable->summarized && executable->whole->kernel == graph->kernel)
            add_kernels(&expansion, executable);
        pthread_mutex_unlock(&executable->lock);
    }
    if (!expansion.added)
        add(suspects, (struct kt_live_suspect){graph->kernel, graph->origin, graph->launches,
                                               graph->queued_ns});
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = ((const struct kt_live_suspect *)left)->queued_ns;
    uint64_t b = ((const struct kt_live_suspect *)right)->queued_ns;
    return (a > b) - (a < b);
}

void kt_suspects_find(struct kt_suspects *suspects, struct kt_cuda_context *context)
{
    static struct kt_suspects launched;

    launched.count = launched.launches_left_out = 0;
    for (struct kt_trail *trail = context->trails; trail; trail = trail->next)
        add_trail(&launched, trail, true);
    /* If the marks show nothing running, it is safer to doubt them. */
    if (!launched.count)
        for (struct kt_trail *trail = context->trails; trail; trail = trail->next)
            add_trail(&launched, trail, false);

    suspects->launches_left_out += launched.launches_left_out;
    for (size_t i = 0; i < launched.count; i++)
        if (launched.list[i].graph)
            add_graph(suspects, &launched.list[i]);
        else
            add(suspects, launched.list[i]);
    qsort(suspects->list, suspects->count, sizeof *suspects->list, compare_times);
}

void kt_suspects_describe(const struct kt_suspects *suspects, struct kt_failure *failure)
{
    failure->marked = kt_settings()->mark;
    failure->launches_left_out = suspects->launches_left_out;
    for (size_t i = 0; i < suspects->count; i++) {
        const struct kt_live_suspect *live = &suspects->list[i];
        const char *symbol = live->kernel ? live->kernel->key.symbol : "<not recorded>";
        char *name = kt_demangle(symbol), *where = kt_origin_where(live->origin);

        if (!kt_failure_add_suspect(
                failure, &(struct kt_suspect){name ? name : (char *)symbol, where, live->launches}))
            failure->launches_left_out += live->launches;
        free(name);
        free(where);
    }
}
