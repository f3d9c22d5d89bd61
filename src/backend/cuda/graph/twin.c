#include "backend/cuda/graph/twin.h"

#include "backend/cuda/timing_notes.h"

#include <stdlib.h>
#include <string.h>

/* What event nodes add differs by up to 1 us between graphs, and with how warm the GPU's caches
 * are. So the twin measures it as it runs, with an empty kernel after every so many real ones. */
enum { KERNELS_PER_CONTROL = 16, CONTROLS_TO_AVERAGE = 32 };

struct probe {
    CUevent before, after;
    CUevent after_control; /* NULL when no empty kernel follows. */
    struct kt_shape *shape;
    uint32_t branch; /* Kernels of one branch cannot overlap. */
    struct kt_ticket ticket;
};

struct kt_twin {
    atomic_int references; /* The graph's, and one for a launch that awaits its readings. */
    struct kt_cuda_context *context;
    uint32_t context_life;
    CUgraphExec executable;
    struct kt_sampler *sampler;
    CUevent *events;
    struct probe *probes;
    uint32_t event_count, probe_count;
    uint32_t first_control; /* The probe that it follows. */
    double offset_ns, controls_read;
};

/* How one node is joined to the others in the twin. */
struct joint {
    CUgraphNode in, out; /* Its event nodes, or else the node itself. */
    uint32_t inputs, outputs;
    uint32_t last_input;
    uint32_t branch;
    struct probe *probe;
};

static bool context_lives(const struct kt_twin *twin)
{
    return twin->context->life == twin->context_life;
}

static void release(struct kt_twin *twin)
{
    if (--twin->references > 0)
        return;
    for (uint32_t i = 0; context_lives(twin) && i < twin->event_count; i++)
        kt_driver.cuEventDestroy_v2(twin->events[i]);
    free(twin->events);
    free(twin->probes);
    free(twin);
}

void kt_twin_discard(struct kt_twin *twin)
{
    if (!twin)
        return;
    if (twin->executable && context_lives(twin))
        kt_driver.cuGraphExecDestroy(twin->executable);
    release(twin);
}

static bool add_event_node(struct kt_twin *twin, CUgraph graph, CUgraphNode *node, CUevent *event)
{
    if (!KT_CALL(cuEventCreate, event, CU_EVENT_DEFAULT))
        return false;
    twin->events[twin->event_count++] = *event;
    return KT_CALL(cuGraphAddEventRecordNode, node, graph, NULL, 0, *event);
}

static bool join(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    return KT_CALL(cuGraphAddDependencies, graph, &from, &to, 1);
}

static bool part(const struct kt_topology *topology, const struct kt_topology_edge *edge)
{
    static const CUgraphEdgeData ordinary;
    const struct kt_topology_node *from = &topology->nodes[edge->from],
                                  *to = &topology->nodes[edge->to];

    if (memcmp(&edge->data, &ordinary, sizeof ordinary) == 0)
        return KT_CALL(cuGraphRemoveDependencies, from->graph, &from->handle, &to->handle, 1);
    kt_note_dependent_launch();
    return KT_CALL(cuGraphRemoveDependencies_v2, from->graph, &from->handle, &to->handle,
                   &edge->data, 1);
}

static void count_edges(struct joint *joints, const struct kt_topology *topology)
{
    for (uint32_t i = 0; i < topology->edge_count; i++) {
        const struct kt_topology_edge *edge = &topology->edges[i];
        joints[edge->from].outputs++;
        joints[edge->to].inputs++;
        joints[edge->to].last_input = edge->from;
    }
}

/* The node before it, when the two are neighbours in a plain chain. */
static const struct joint *chained_to(const struct joint *joints, uint32_t node)
{
    const struct joint *previous = &joints[joints[node].last_input];
    bool chained =
        joints[node].inputs == 1 && previous->outputs == 1 && joints[node].last_input < node;
    return chained ? previous : NULL;
}

static bool add_control(struct kt_twin *twin, struct joint *joint, CUgraph graph)
{
    const CUDA_KERNEL_NODE_PARAMS params = {twin->context->timers.empty_kernel, 1, 1, 1, 1, 1, 1};
    CUgraphNode control;

    if (!params.func || (twin->probe_count - 1) % KERNELS_PER_CONTROL != twin->first_control)
        return true;
    return KT_CALL(cuGraphAddKernelNode, &control, graph, &joint->out, 1, &params) &&
           add_event_node(twin, graph, &joint->out, &joint->probe->after_control) &&
           join(graph, control, joint->out);
}

static CUevent last_event(const struct probe *probe)
{
    return probe->after_control ? probe->after_control : probe->after;
}

static bool add_probe(struct kt_twin *twin, struct joint *joint, const struct joint *previous,
                      const struct kt_topology_node *node)
{
    struct probe *probe = joint->probe = &twin->probes[twin->probe_count++];

    *probe = (struct probe){.shape = node->shape, .branch = joint->branch};
    /* In a chain, one event ends a kernel and starts the next. */
    if (previous && previous->probe)
        probe->before = last_event(previous->probe);
    else if (!add_event_node(twin, node->graph, &joint->in, &probe->before) ||
             !join(node->graph, joint->in, node->handle))
        return false;
    return add_event_node(twin, node->graph, &joint->out, &probe->after) &&
           join(node->graph, node->handle, joint->out) && add_control(twin, joint, node->graph);
}

/* Events go in line: on side branches they would fire out of order. */
static bool insert_events(struct kt_twin *twin, const struct kt_topology *topology,
                          struct joint *joints)
{
    uint32_t branches = 0, kernels = 0;

    for (uint32_t i = 0; i < topology->node_count && kernels < KERNELS_PER_CONTROL; i++)
        kernels += kt_topology_node_runs_kernel(&topology->nodes[i]);
    twin->first_control = kernels / 2;
    count_edges(joints, topology);
    for (uint32_t i = 0; i < topology->node_count; i++) {
        const struct kt_topology_node *node = &topology->nodes[i];
        const struct joint *previous = chained_to(joints, i);
        joints[i].in = joints[i].out = node->handle;
        joints[i].branch = previous ? previous->branch : branches++;
        if (kt_topology_node_runs_kernel(node) && !add_probe(twin, &joints[i], previous, node))
            return false;
    }
    for (uint32_t i = 0; i < topology->edge_count; i++) {
        const struct kt_topology_edge *edge = &topology->edges[i];
        const struct joint *from = &joints[edge->from], *to = &joints[edge->to];
        /* A programmatic edge and an ordinary one may join the same two nodes. */
        bool repeated = i > 0 && edge[-1].from == edge->from && edge[-1].to == edge->to;
        if ((from->probe || to->probe) &&
            !(part(topology, edge) &&
              (repeated || join(topology->nodes[edge->to].graph, from->out, to->in))))
            return false;
    }
    return true;
}

/* Only a copy that runs the very same kernels may stand in for the program's graph. */
static bool match_topology(struct kt_topology *copy, const struct kt_topology *topology)
{
    if (!kt_topologies_pair_up(copy, topology))
        return false;
    for (uint32_t i = 0; i < topology->node_count; i++) {
        if (copy->nodes[i].shape != topology->nodes[i].shape)
            return false;
        copy->nodes[i].disabled = topology->nodes[i].disabled;
    }
    return true;
}

static bool instantiate(struct kt_twin *twin, CUgraph graph, const struct kt_topology *topology,
                        unsigned long long flags)
{
    CUgraphExec executable;
    if (!KT_CALL(cuGraphInstantiateWithFlags, &executable, graph, flags))
        return false;
    twin->executable = executable;
    for (uint32_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].disabled &&
            !KT_CALL(cuGraphNodeSetEnabled, executable, topology->nodes[i].handle, 0))
            return false;
    return true;
}

struct kt_twin *kt_twin_build(struct kt_cuda_context *context, CUgraph source,
                              const struct kt_topology *topology, unsigned long long flags)
{
    struct kt_twin *twin = calloc(1, sizeof *twin);
    if (!twin)
        return NULL;
    twin->references = 1;
    twin->context = context;
    twin->context_life = context->life;
    twin->offset_ns = context->timers.offset_ns[KT_TIMER_NODE];
    twin->controls_read = 1;
    twin->events = calloc(3 * (size_t)topology->node_count, sizeof(CUevent));
    twin->probes = calloc(topology->node_count, sizeof *twin->probes);

    struct joint *joints = calloc(topology->node_count, sizeof *joints);
    bool built = false;
    CUgraph graph;
    if (twin->events && twin->probes && joints && KT_CALL(cuGraphClone, &graph, source)) {
        struct kt_topology copy;
        built = kt_topology_read(&copy, graph) && match_topology(&copy, topology) &&
                insert_events(twin, &copy, joints) && instantiate(twin, graph, &copy, flags);
        kt_topology_free(&copy);
        kt_driver.cuGraphDestroy(graph);
    }
    free(joints);
    if (built)
        return twin;
    kt_twin_discard(twin);
    return NULL;
}

bool kt_twin_is_busy(const struct kt_twin *twin)
{
    return twin->references > 1;
}

bool kt_twin_has_finished(const struct kt_twin *twin)
{
    return kt_driver.cuEventQuery(twin->probes[twin->probe_count - 1].after) == CUDA_SUCCESS;
}

CUgraphExec kt_twin_executable(const struct kt_twin *twin)
{
    return twin->executable;
}

double kt_twin_gpu_cost_ns(const struct kt_twin *twin)
{
    return twin->event_count * twin->context->timers.gpu_cost_ns[KT_TIMER_NODE];
}

void kt_twin_launched(struct kt_twin *twin, struct kt_site site, struct kt_sampler *sampler)
{
    twin->references++;
    twin->sampler = sampler;
    for (struct probe *probe = twin->probes; probe < twin->probes + twin->probe_count; probe++)
        probe->ticket = kt_record_calls(kt_cell_get(probe->shape, site), 1);
}

static double measure_offset(struct kt_twin *twin)
{
    const struct kt_calibration *timers = &twin->context->timers;

    for (struct probe *probe = twin->probes; probe < twin->probes + twin->probe_count; probe++) {
        double read_ns;
        /* A control that had to wait for room on the GPU says nothing about the timer. */
        if (!probe->after_control ||
            kt_elapsed_ns(&read_ns, probe->after, probe->after_control) != CUDA_SUCCESS ||
            read_ns - timers->empty_ns > 2 * timers->offset_ns[KT_TIMER_NODE])
            continue;
        twin->controls_read += twin->controls_read < CONTROLS_TO_AVERAGE;
        twin->offset_ns += (read_ns - timers->empty_ns - twin->offset_ns) / twin->controls_read;
    }
    return twin->offset_ns;
}

void kt_twin_read(struct kt_twin *twin, const struct kt_reading *whole)
{
    double offset_ns = measure_offset(twin);
    uint64_t previous_end_ns = 0;
    CUevent previous_end = NULL;
    double sum_ns = 0;

    for (struct probe *probe = twin->probes; probe < twin->probes + twin->probe_count; probe++) {
        double read_ns;
        if (kt_elapsed_ns(&read_ns, probe->before, probe->after) != CUDA_SUCCESS) {
            kt_record_lost(probe->ticket);
            kt_note_driver_error(1);
            continue;
        }
        struct kt_reading reading = {
            .duration_ns = read_ns - offset_ns,
            .weight = whole->weight,
            .launch_ns = whole->launch_ns / twin->probe_count,
            .start_ns = probe->before == previous_end && previous_end_ns
                            ? previous_end_ns
                            : kt_event_host_ns(twin->context, probe->before),
            .lane = whole->lane + probe->branch,
        };
        kt_record_reading(probe->ticket, &reading);
        previous_end = probe->after;
        previous_end_ns =
            reading.start_ns && read_ns > 0 ? reading.start_ns + (uint64_t)read_ns : 0;
        sum_ns += reading.duration_ns;
    }
    kt_sampler_observe(twin->sampler, sum_ns > 0 ? sum_ns : 0);
    release(twin);
}

uint64_t kt_twin_lose_readings(struct kt_twin *twin)
{
    uint32_t lost = twin->probe_count;
    for (uint32_t i = 0; i < lost; i++)
        kt_record_lost(twin->probes[i].ticket);
    release(twin);
    return lost;
}
