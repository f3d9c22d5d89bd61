#include "backend/cuda/graph/twin.h"

#include "backend/cuda/graph/pairing.h"
#include "backend/cuda/graph/stamping.h"
#include "backend/cuda/timing_notes.h"

#include <math.h>
#include <stdlib.h>

enum { CONTROLS_TO_AVERAGE = 32 };
/* A double stamp is resident before the kernel ends, so it sees that sooner, by this part of the
 * offset. */
#define RESIDENT_STAMP_SAVING 0.2
/* The GPU may do a small fill or copy with no kernel. Switching to that and back is a gap between
 * nodes, and takes about so many offsets. The work itself takes about one. */
enum { MOST_BYTES_WITHOUT_KERNEL = 16 << 10, OFFSETS_PER_SWITCH = 2 };

/* Stamps are saved before the next launch overwrites them, and recorded while that one runs. */
enum phase { IDLE, RUNNING, SAVED };

struct kt_twin {
    struct kt_twin *next; /* In the order of their stamps' addresses. */
    CUgraphExec executable;
    uint32_t context_life, stamp_room;
    struct kt_stamping stamping;
    _Atomic double offset_ns;
    double controls_read;
    bool discarded;

    _Atomic enum phase phase;
    struct kt_reading launch; /* Its start is when the host made the call. */
    uint32_t submission;
    struct kt_sampler *sampler;
    struct kt_twin_place place;
    uint64_t saved[];
};

/* Guards the list and each twin's last launch. Never held across a call into the driver. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kt_twin *twins;

static void save_if_finished(struct kt_twin *twin)
{
    if (twin->phase != RUNNING)
        return;
    for (uint32_t i = twin->stamping.stamp_count; i-- > 0;)
        if (!(twin->saved[i] = twin->stamping.stamps[i]))
            return;
    twin->phase = SAVED;
}

static void measure_offset(struct kt_twin *twin)
{
    for (uint32_t i = 0; i < twin->stamping.probe_count; i++) {
        const struct kt_probe *probe = &twin->stamping.probes[i];
        if (!probe->has_control)
            continue;
        /* A control that had to wait for room on the GPU says nothing about stamps. */
        double step_ns = (double)(twin->saved[probe->after + 1] - twin->saved[probe->after]);
        if (step_ns > 4 * KT_USUAL_GRAPH_STAMP_NS)
            continue;
        twin->controls_read += twin->controls_read < CONTROLS_TO_AVERAGE;
        twin->offset_ns = twin->offset_ns + (step_ns - twin->offset_ns) / twin->controls_read;
    }
}

static double duration_of(const struct kt_twin *twin, const struct kt_probe *probe)
{
    double offset_ns = twin->offset_ns,
           share = probe->is_overlapped ? 1 - RESIDENT_STAMP_SAVING : 1;
    double ns = (double)(int64_t)(twin->saved[probe->after] - twin->saved[probe->before]) -
                share * offset_ns;

    if (!probe->bytes || probe->bytes > MOST_BYTES_WITHOUT_KERNEL)
        return ns;
    return fmax(ns - OFFSETS_PER_SWITCH * offset_ns, fmin(ns, offset_ns));
}

static void record_if_saved(struct kt_twin *twin)
{
    const struct kt_stamping *stamping = &twin->stamping;
    struct kt_reading reading = twin->launch;
    const uint64_t *saved = twin->saved;
    double sum_ns = 0;

    if (twin->phase != SAVED)
        return;
    measure_offset(twin);
    uint64_t host_minus_gpu_ns =
        kt_stamps_host_ns(&stamping->context->timers.stamps, saved[0],
                          saved[stamping->stamp_count - 1], twin->launch.start_ns) -
        saved[0];
    reading.launch_ns /= stamping->probe_count;
    reading.batch = twin->launch.start_ns;
    for (uint32_t i = 0; i < stamping->probe_count; i++) {
        const struct kt_probe *probe = &stamping->probes[i];
        reading.duration_ns = duration_of(twin, probe);
        reading.start_ns = saved[probe->before] + host_minus_gpu_ns;
        reading.lane = twin->launch.lane + probe->branch;
        kt_record_reading(probe->ticket, &reading);
        sum_ns += reading.duration_ns;
    }
    uint64_t ended_ns = saved[stamping->stamp_count - 1] + host_minus_gpu_ns;
    kt_record_finished(twin->submission, ended_ns);
    kt_trail_finish(twin->place.trail, twin->place.covered_ns, ended_ns);
    kt_sampler_observe(twin->sampler, fmax(sum_ns, 0));
    twin->phase = IDLE;
}

static void free_twin(struct kt_twin *twin)
{
    free(twin->stamping.probes);
    free(twin);
}

/* A discarded twin keeps its stamps until the GPU has written them. */
static void sweep(void)
{
    for (struct kt_twin **link = &twins, *twin; (twin = *link);) {
        if (twin->discarded) {
            save_if_finished(twin);
            record_if_saved(twin);
        }
        if (twin->discarded && twin->phase == IDLE) {
            *link = twin->next;
            free_twin(twin);
        } else {
            link = &twin->next;
        }
    }
}

static bool reserve_stamps(struct kt_twin *twin)
{
    _Atomic uint64_t *first = twin->stamping.context->timers.stamps.memory->for_graphs;
    uintptr_t end = (uintptr_t)(first + KT_GRAPH_STAMPS), bytes = twin->stamp_room * sizeof *first;
    struct kt_twin **link = &twins;

    pthread_mutex_lock(&lock);
    sweep();
    for (; *link && (uintptr_t)(*link)->stamping.stamps < (uintptr_t)first + bytes;
         link = &(*link)->next)
        if ((*link)->stamping.context == twin->stamping.context)
            first = (*link)->stamping.stamps + (*link)->stamp_room;
    bool fits = (uintptr_t)first + bytes <= end;
    if (fits) {
        twin->stamping.stamps = first;
        twin->next = *link;
        *link = twin;
    }
    pthread_mutex_unlock(&lock);
    return fits;
}

void kt_twin_discard(struct kt_twin *twin)
{
    if (!twin)
        return;
    if (twin->executable && twin->stamping.context->life == twin->context_life)
        kt_driver.cuGraphExecDestroy(twin->executable);
    pthread_mutex_lock(&lock);
    twin->discarded = true;
    sweep();
    pthread_mutex_unlock(&lock);
}

static struct kt_twin *new_twin(const struct kt_twin_recipe *recipe)
{
    uint32_t probes = recipe->topology->kernel_count + recipe->topology->transfer_count;
    uint32_t stamps = kt_stamping_most_stamps(probes);
    struct kt_twin *twin = calloc(1, sizeof *twin + stamps * sizeof *twin->saved);
    if (!twin)
        return NULL;

    twin->context_life = recipe->context->life;
    twin->stamp_room = stamps;
    twin->offset_ns = recipe->outdated ? recipe->outdated->offset_ns : KT_USUAL_GRAPH_STAMP_NS;
    twin->stamping.context = recipe->context;
    twin->stamping.probes = calloc(probes, sizeof *twin->stamping.probes);
    if (twin->stamping.probes && reserve_stamps(twin))
        return twin;
    free_twin(twin);
    return NULL;
}

static bool take_over(struct kt_twin *twin, struct kt_twin *outdated, CUgraph graph)
{
    struct {
        int result;
        CUgraphNode nodes[2];
    } outcome;

    twin->executable = outdated->executable;
    outdated->executable = NULL;
    if (kt_driver.cuGraphExecUpdate_v2)
        return KT_CALL(cuGraphExecUpdate_v2, twin->executable, graph, &outcome);
    return KT_CALL(cuGraphExecUpdate, twin->executable, graph, outcome.nodes, &outcome.result);
}

static bool instantiate(struct kt_twin *twin, CUgraph graph, const struct kt_topology *copy,
                        unsigned long long flags)
{
    CUgraphExec executable;
    if (!KT_CALL(cuGraphInstantiateWithFlags, &executable, graph, flags))
        return false;
    twin->executable = executable;
    for (uint32_t i = 0; i < copy->node_count; i++)
        if (copy->nodes[i].disabled &&
            !KT_CALL(cuGraphNodeSetEnabled, executable, copy->nodes[i].handle, 0))
            return false;
    return true;
}

static bool build_from(struct kt_twin *twin, const struct kt_twin_recipe *recipe, CUgraph graph)
{
    const struct kt_topology *topology = recipe->topology;
    struct kt_topology copy;

    /* Only a copy that runs the very same kernels may stand in for the program's graph. */
    bool built = kt_topology_read(&copy, graph) && kt_pairing_matches_clone(topology, &copy);
    for (uint32_t i = 0; built && i < topology->node_count; i++) {
        struct kt_topology_node *node = &copy.nodes[topology->nodes[i].clone_index];
        node->disabled = topology->nodes[i].disabled;
        node->origin = topology->nodes[i].origin;
        if (!node->kernel)
            node->transfer = topology->nodes[i].transfer;
    }
    built = built && kt_stamping_insert(&twin->stamping, &copy) && twin->stamping.probe_count &&
            (recipe->outdated ? take_over(twin, recipe->outdated, graph)
                              : instantiate(twin, graph, &copy, recipe->flags));
    kt_topology_free(&copy);
    return built;
}

struct kt_twin *kt_twin_build(const struct kt_twin_recipe *recipe)
{
    struct kt_twin *twin = new_twin(recipe);
    bool built = false;
    CUgraph graph;

    if (twin && KT_CALL(cuGraphClone, &graph, recipe->clone)) {
        built = build_from(twin, recipe, graph);
        kt_driver.cuGraphDestroy(graph);
    }
    if (built)
        return twin;
    kt_twin_discard(twin);
    return NULL;
}

bool kt_twin_upload(const struct kt_twin *twin, CUstream stream)
{
    return KT_CALL(cuGraphUpload, twin->executable, stream);
}

CUgraphExec kt_twin_prepare(struct kt_twin *twin)
{
    pthread_mutex_lock(&lock);
    save_if_finished(twin);
    bool running = twin->phase == RUNNING;
    for (uint32_t i = 0; !running && i < twin->stamping.stamp_count; i++)
        atomic_store_explicit(&twin->stamping.stamps[i], 0, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    return running ? NULL : twin->executable;
}

static void read_twin(struct kt_twin *twin)
{
    pthread_mutex_lock(&lock);
    save_if_finished(twin);
    record_if_saved(twin);
    pthread_mutex_unlock(&lock);
}

void kt_twin_count(struct kt_twin *twin, struct kt_site site, uint32_t origin)
{
    const struct kt_stamping *stamping = &twin->stamping;

    read_twin(twin);
    for (uint32_t i = 0; i < stamping->probe_count + stamping->unstamped_count; i++) {
        struct kt_probe *probe = &stamping->probes[i];
        probe->ticket = kt_record_graph_calls(kt_cell_get(probe->shape, site), 1);
        probe->ticket.origin = probe->origin ? probe->origin : origin;
        if (probe->bytes)
            kt_record_amount(probe->ticket, probe->bytes);
    }
    if (stamping->unstamped_count)
        kt_note_untimed_copies(stamping->unstamped_count);
}

void kt_twin_launched(struct kt_twin *twin, const struct kt_reading *launch, uint32_t submission,
                      struct kt_sampler *sampler, const struct kt_twin_place *place)
{
    twin->place = *place;
    twin->launch = *launch;
    twin->submission = submission;
    twin->sampler = sampler;
    twin->phase = RUNNING;
}

void kt_twin_each_unfinished(const struct kt_twin *twin, uint64_t queued_ns, bool only_begun,
                             void (*visit)(const struct kt_shape *shape, uint32_t origin, void *),
                             void *argument)
{
    const struct kt_stamping *stamping = &twin->stamping;

    if (twin->phase != RUNNING || twin->place.queued_ns != queued_ns)
        return;
    for (uint32_t i = 0; i < stamping->probe_count; i++) {
        const struct kt_probe *probe = &stamping->probes[i];
        if (!stamping->stamps[probe->after] && (!only_begun || stamping->stamps[probe->before]))
            visit(probe->shape, probe->ticket.origin, argument);
    }
    for (uint32_t i = 0; !only_begun && i < stamping->unstamped_count; i++) {
        const struct kt_shape *shape = stamping->probes[stamping->probe_count + i].shape;
        visit(shape, shape->last_origin, argument);
    }
}

void kt_twin_read(struct kt_twin *twin)
{
    if (twin->phase == IDLE)
        return;
    uint64_t began_ns = kt_now_ns();
    read_twin(twin);
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

double kt_twin_gpu_cost_ns(const struct kt_twin *twin)
{
    return twin->stamping.node_count * twin->offset_ns;
}

/* Returns how many readings are still to come. */
static uint64_t read_all(const struct kt_cuda_context *context, bool abandon)
{
    uint64_t outstanding = 0;

    for (struct kt_twin *twin = twins; twin; twin = twin->next) {
        if (twin->stamping.context != context)
            continue;
        save_if_finished(twin);
        record_if_saved(twin);
        if (twin->phase != RUNNING)
            continue;
        outstanding += twin->stamping.probe_count;
        for (uint32_t i = 0; abandon && i < twin->stamping.probe_count; i++)
            kt_record_lost(twin->stamping.probes[i].ticket);
        if (abandon)
            twin->phase = IDLE;
    }
    sweep();
    return outstanding;
}

bool kt_twins_read(const struct kt_cuda_context *context)
{
    /* The holder may be a thread that a signal has stopped for this very report. */
    if (pthread_mutex_trylock(&lock) != 0)
        return true;
    bool running = read_all(context, false);
    pthread_mutex_unlock(&lock);
    return running;
}

uint64_t kt_twins_abandon(const struct kt_cuda_context *context)
{
    pthread_mutex_lock(&lock);
    uint64_t lost = read_all(context, true);
    pthread_mutex_unlock(&lock);
    return lost;
}

void kt_twins_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    twins = NULL;
}
