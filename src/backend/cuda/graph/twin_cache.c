#include "backend/cuda/graph/twin_cache.h"

#include "backend/cuda/streams/idle.h"
#include "backend/cuda/streams/ordering.h"
#include "backend/cuda/timer/stopwatch.h"

#include <sched.h>

/* The driver's host memory for a node, from docs/benchmarks.md. The GPU's is under half of that. */
enum { CLONE_NODE_BYTES = 1400, TWIN_NODE_BYTES = 5600, BYTES_BESIDE_NODES = 16384 };
enum { MOST_BYTES = 40 << 20, MOST_CLONE_BYTES = 24 << 20 };
/* The driver may keep part of a destroyed twin's memory, so none is built on a GPU that is nearly
 * full: with less free than either of these allows. */
enum { SPARE_GPU_BYTES = 128 << 20, GPU_BYTES_PER_SPARE_BYTE = 64 };
enum { MISSES_BEFORE_TIMING_WHOLE = 3, TRIES_TO_GIVE_UP = 1000 };
/* Building may take one part in so many of the run, after a burst of what this long earns. */
enum { RUN_TIME_PER_BUILD_TIME = 200 };
#define BUILD_BURST_NS (10 * KT_SECOND)
#define PAUSE_FOR_MEMORY_NS (60 * KT_SECOND)
/* Behind a stream's unfinished work, the host blocks once about 3,500 nodes await their upload. */
enum { MOST_NODES_BEHIND_WORK = 2100 };
#define MOMENT_NS (30 * KT_MICROSECOND)

/* Executables' own locks come first, so under this one they are only tried. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kt_executable *holders; /* Those with a clone or a twin. */
static _Atomic size_t clone_bytes, twin_bytes;
static _Atomic(struct kt_executable *) wanted;
static _Atomic int64_t next_build_ns;
static _Atomic uint64_t paused_until_ns;
static _Atomic size_t nodes_behind_work; /* Uploaded since the last wait. */

static void set_bytes(struct kt_executable *executable, size_t clone, size_t twin)
{
    struct kt_cache_entry *entry = &executable->cached;
    bool was_holder = entry->clone_bytes || entry->twin_bytes;

    pthread_mutex_lock(&lock);
    clone_bytes += clone - entry->clone_bytes;
    twin_bytes += twin - entry->twin_bytes;
    entry->clone_bytes = clone;
    entry->twin_bytes = twin;
    if (!was_holder && (clone || twin)) {
        entry->next = holders;
        holders = executable;
    } else if (was_holder && !clone && !twin) {
        struct kt_executable **link = &holders;
        while (*link != executable)
            link = &(*link)->cached.next;
        *link = entry->next;
    }
    if (!clone && wanted == executable)
        wanted = NULL;
    pthread_mutex_unlock(&lock);
}

void kt_twin_cache_drop_twin(struct kt_executable *executable)
{
    if (!executable->twin)
        return;
    kt_twin_discard(executable->twin);
    executable->twin = NULL;
    set_bytes(executable, executable->cached.clone_bytes, 0);
}

void kt_twin_cache_drop_clone(struct kt_executable *executable)
{
    if (!executable->clone)
        return;
    kt_driver.cuGraphDestroy(executable->clone);
    executable->clone = NULL;
    kt_topology_free(&executable->clone_topology);
    set_bytes(executable, 0, executable->cached.twin_bytes);
}

static void set_whole(struct kt_executable *executable, const char *code, const char *note)
{
    if (executable->never_twinned)
        return;
    executable->summarized &= !executable->whole_note == !note;
    executable->whole_note_code = code;
    executable->whole_note = note;
}

void kt_twin_cache_time_whole(struct kt_executable *executable, const char *code, const char *note)
{
    kt_twin_cache_drop_twin(executable);
    kt_twin_cache_drop_clone(executable);
    set_whole(executable, code, note);
}

static void set_whole_for_lack_of_twin(struct kt_executable *executable)
{
    set_whole(executable, "cuda-graph-no-twin",
              "ktrace had no timed copy of a graph, for lack of memory or of an idle moment in "
              "which to make one. Such replays have a row of their own. Their kernels are counted, "
              "and their time is in that row.");
}

void kt_twin_cache_failed(struct kt_executable *executable)
{
    kt_twin_cache_drop_twin(executable);
    kt_twin_cache_drop_clone(executable);
    set_whole_for_lack_of_twin(executable);
}

/* Takes the twin, or else the clone, of the least recently used. False when there is none. */
static bool evict(const struct kt_executable *spared, bool twin)
{
    struct kt_executable *oldest = NULL;

    pthread_mutex_lock(&lock);
    for (struct kt_executable *holder = holders; holder; holder = holder->cached.next)
        if (holder != spared && (!twin || holder->cached.twin_bytes) &&
            (!oldest || holder->cached.used_ns < oldest->cached.used_ns))
            oldest = holder;
    bool locked = oldest && pthread_mutex_trylock(&oldest->lock) == 0;
    pthread_mutex_unlock(&lock);
    if (!locked)
        return false;

    if (twin)
        kt_twin_cache_drop_twin(oldest);
    else
        kt_twin_cache_failed(oldest);
    pthread_mutex_unlock(&oldest->lock);
    return true;
}

static bool has_room(size_t bytes)
{
    return clone_bytes + twin_bytes + bytes <= MOST_BYTES;
}

/* A twin can be built again, and so goes before a clone. */
static bool make_room(const struct kt_executable *spared, size_t bytes)
{
    while (!has_room(bytes))
        if (!evict(spared, true) &&
            (twin_bytes > spared->cached.twin_bytes || !evict(spared, false)))
            return false;
    return true;
}

static size_t bytes_of_twin(const struct kt_topology *topology)
{
    /* Branches need more stamps than a chain: one at the start of each. */
    size_t starts = 0;
    for (uint32_t i = 0; i < topology->node_count; i++)
        starts += topology->nodes[i].inputs != 1 || topology->nodes[i].outputs > 1 ||
                  !topology->nodes[i].kernel;
    return BYTES_BESIDE_NODES +
           (topology->node_count + topology->kernel_count + topology->transfer_count + starts) *
               (size_t)TWIN_NODE_BYTES;
}

void kt_twin_cache_clone(struct kt_executable *executable, CUgraph source)
{
    size_t bytes = executable->topology.node_count * (size_t)CLONE_NODE_BYTES;
    bool admitted = bytes + bytes_of_twin(&executable->topology) <= MOST_BYTES;
    CUgraph clone;

    while (admitted && clone_bytes + bytes > MOST_CLONE_BYTES)
        admitted = evict(executable, false);
    if (!admitted || !make_room(executable, bytes) || !KT_CALL(cuGraphClone, &clone, source)) {
        kt_twin_cache_failed(executable);
        return;
    }
    executable->clone = clone;
    executable->cached.used_ns = kt_now_ns();
    set_bytes(executable, bytes, executable->cached.twin_bytes);
    if (executable->cached.misses < MISSES_BEFORE_TIMING_WHOLE)
        set_whole(executable, NULL, NULL);
}

static struct kt_twin *build(struct kt_executable *executable)
{
    uint64_t started_ns = kt_now_ns();
    struct kt_twin *twin = kt_twin_build(&(struct kt_twin_recipe){
        executable->context, executable->clone, &executable->topology,
        executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY, executable->twin});

    executable->build_cost_ns = (double)(kt_now_ns() - started_ns);
    executable->twin_is_outdated = false;
    return twin;
}

static bool gpu_has_room(size_t bytes)
{
    size_t free_bytes, all_bytes;
    return KT_CALL(cuMemGetInfo_v2, &free_bytes, &all_bytes) &&
           free_bytes >= SPARE_GPU_BYTES + bytes / 2 &&
           free_bytes >= all_bytes / GPU_BYTES_PER_SPARE_BYTE;
}

static void put_off_next_build(double cost_ns)
{
    int64_t earliest_ns = (int64_t)(kt_now_ns() - BUILD_BURST_NS), next_ns = next_build_ns;
    next_build_ns = (next_ns && next_ns > earliest_ns ? next_ns : earliest_ns) +
                    (int64_t)(RUN_TIME_PER_BUILD_TIME * cost_ns);
}

static void build_while_idle(struct kt_executable *executable, size_t bytes)
{
    CUevent event;

    if (!gpu_has_room(bytes) || !make_room(executable, bytes))
        return;
    if (!executable->last_launch && KT_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
        executable->last_launch = event;
    executable->twin = executable->last_launch ? build(executable) : NULL;
    put_off_next_build(executable->build_cost_ns);
    if (!executable->twin) {
        kt_twin_cache_failed(executable);
        return;
    }
    set_bytes(executable, executable->cached.clone_bytes, bytes);
    executable->twin_is_uploaded = false;
}

static void try_to_build(struct kt_executable *executable, bool may_evict)
{
    struct kt_cuda_context *context = executable->context;
    uint64_t now_ns = kt_now_ns();
    bool is_due = (int64_t)now_ns >= next_build_ns;
    struct kt_context_guard guard;

    if (!executable->clone || executable->twin || !kt_executable_can_be_timed(executable) ||
        now_ns < paused_until_ns || !(is_due || kt_budget_times_all()))
        return;
    size_t bytes = bytes_of_twin(&executable->topology);
    if (!(has_room(bytes) || (may_evict && is_due)) ||
        !kt_context_guard_begin(&guard, context->handle))
        return;
    if (kt_context_keep_idle(context)) {
        build_while_idle(executable, bytes);
        kt_context_release_idle(context);
    }
    kt_context_guard_end(&guard);
}

void kt_twin_cache_anticipate(struct kt_executable *executable)
{
    if (kt_focus_enabled() && !kt_stopwatch_is_running())
        try_to_build(executable, false);
}

/* An update, unlike an instantiation, never waits for the device. */
static void bring_up_to_date(struct kt_executable *executable)
{
    struct kt_twin *twin = build(executable);
    kt_twin_discard(executable->twin);
    executable->twin = twin;
    executable->twin_is_uploaded = false;
    if (!twin)
        set_bytes(executable, executable->cached.clone_bytes, 0);
}

/* A short kernel, or a vacant gate that has just been opened, is over in a moment. */
static bool soon_idle(const struct kt_stream *stream)
{
    uint64_t deadline_ns = kt_now_ns() + MOMENT_NS;
    while (!kt_stream_has_finished(stream))
        if (kt_now_ns() > deadline_ns)
            return false;
    return true;
}

/* An upload must come just before a launch: on an H100, all kernels start 180 ns later for as long
 * as an uploaded graph has yet to be launched. */
static void upload(struct kt_executable *executable, const struct kt_stream *stream)
{
    size_t nodes = executable->cached.twin_bytes / TWIN_NODE_BYTES;

    if (nodes_behind_work + nodes <= MOST_NODES_BEHIND_WORK)
        nodes_behind_work += nodes;
    else if (soon_idle(stream))
        nodes_behind_work = 0;
    else
        return;
    executable->twin_is_uploaded = kt_twin_upload(executable->twin, stream->handle);
}

bool kt_twin_cache_provide(struct kt_executable *executable, const struct kt_stream *stream)
{
    struct kt_cache_entry *entry = &executable->cached;

    if (executable->twin && executable->twin_is_outdated)
        bring_up_to_date(executable);
    if (!executable->twin && !kt_stopwatch_is_running())
        try_to_build(executable, true);
    if (executable->twin && !executable->twin_is_uploaded)
        upload(executable, stream);
    if (executable->twin && executable->twin_is_uploaded) {
        entry->misses = 0;
        entry->was_timed = true;
        set_whole(executable, NULL, NULL);
        return true;
    }
    if (!executable->clone)
        return false;

    wanted = executable;
    /* Until its kernels have a reading, a time for the whole is better than none. */
    if (!entry->was_timed && ++entry->misses >= MISSES_BEFORE_TIMING_WHOLE)
        set_whole_for_lack_of_twin(executable);
    return false;
}

void kt_twin_cache_after_wait(void)
{
    if (nodes_behind_work)
        nodes_behind_work = 0;
    if (!wanted)
        return;
    pthread_mutex_lock(&lock);
    struct kt_executable *executable = atomic_exchange(&wanted, NULL);
    bool locked = executable && pthread_mutex_trylock(&executable->lock) == 0;
    pthread_mutex_unlock(&lock);
    if (!locked)
        return;
    uint64_t started_ns = kt_now_ns();
    try_to_build(executable, true);
    pthread_mutex_unlock(&executable->lock);
    kt_budget_charge((double)(kt_now_ns() - started_ns), 0);
}

bool kt_twin_cache_give_up(bool for_memory)
{
    KT_KEEP_ERRNO;
    struct kt_context_guard guard;

    if (!twin_bytes || !kt_context_guard_begin(&guard, NULL))
        return false;
    if (for_memory)
        paused_until_ns = kt_now_ns() + PAUSE_FOR_MEMORY_NS;
    /* Another thread may be launching one. */
    for (int tries = 0; twin_bytes && tries < TRIES_TO_GIVE_UP;)
        if (!evict(NULL, true) && ++tries)
            sched_yield();
    kt_context_guard_end(&guard);
    return true;
}

void kt_twin_cache_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    holders = NULL;
    wanted = NULL;
    clone_bytes = twin_bytes = 0;
}
