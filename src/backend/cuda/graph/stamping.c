#include "backend/cuda/graph/stamping.h"

#include "backend/cuda/timing_notes.h"

#include <stdlib.h>
#include <string.h>

enum { KERNELS_PER_CONTROL = 64 };

static const CUgraphEdgeData ordinary;
static const CUgraphEdgeData programmatic = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                             .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};

/* How one node is joined to the others once the stamps are in. */
struct joint {
    CUgraphNode in, out; /* Its stamps, or else the node itself. */
    uint32_t branch;
    struct kt_probe *probe;
    bool precedes_kernel; /* In its chain. */
    bool overlapped;      /* The next kernel in its chain has a programmatic edge from it. */
};

uint32_t kt_stamping_most_stamps(uint32_t probes)
{
    return 2 * probes + probes / KERNELS_PER_CONTROL + 1;
}

/* A node takes the context that is current, and must not leave the kernel's green context. */
static bool add_stamp(struct kt_stamping *stamping, const struct kt_topology_node *beside,
                      CUgraphNode *stamp, CUgraphNode after, bool is_double)
{
    const struct kt_stamps *stamps = &stamping->context->timers.stamps;
    CUdeviceptr address = kt_stamps_address(stamps, &stamping->stamps[stamping->stamp_count]);
    void *arguments[] = {&address};
    const CUDA_KERNEL_NODE_PARAMS params = {
        is_double ? stamps->double_stamp : stamps->stamp, 1, 1, 1, 1, 1, 1, 0, arguments};
    struct kt_context_guard guard;

    stamping->stamp_count += 1 + is_double;
    stamping->node_count++;
    if (!kt_context_guard_begin(&guard, beside->kernel ? beside->owner : stamping->owner))
        return false;
    bool added = KT_CALL(cuGraphAddKernelNode, stamp, beside->graph, after ? &after : NULL,
                         after != NULL, &params);
    kt_context_guard_end(&guard);
    return added;
}

static bool join(CUgraph graph, CUgraphNode from, CUgraphNode to, bool overlap)
{
    if (overlap)
        return KT_CALL(cuGraphAddDependencies_v2, graph, &from, &to, &programmatic, 1);
    return KT_CALL(cuGraphAddDependencies, graph, &from, &to, 1);
}

static bool part(const struct kt_topology *topology, const struct kt_topology_edge *edge,
                 bool keeps_overlap)
{
    const struct kt_topology_node *from = &topology->nodes[edge->from];
    const struct kt_topology_node *to = &topology->nodes[edge->to];

    if (memcmp(&edge->data, &ordinary, sizeof ordinary) == 0)
        return KT_CALL(cuGraphRemoveDependencies, from->graph, &from->handle, &to->handle, 1);
    if (keeps_overlap)
        kt_note_early_start();
    else
        kt_note("cuda-dependent-launch", "Timing a programmatic dependent launch removed its "
                                         "overlap with the kernel before it.");
    return KT_CALL(cuGraphRemoveDependencies_v2, from->graph, &from->handle, &to->handle,
                   &edge->data, 1);
}

/* The joint of the node before it, when the two are neighbours in a plain chain. */
static struct joint *chained_to(const struct kt_topology *topology, struct joint *joints,
                                uint32_t index)
{
    const struct kt_topology_node *node = &topology->nodes[index];
    if (node->inputs != 1)
        return NULL;
    uint32_t previous = topology->edges[node->first_input].from;
    return topology->nodes[previous].outputs == 1 && previous < index ? &joints[previous] : NULL;
}

static void find_overlaps(const struct kt_topology *topology, struct joint *joints)
{
    for (uint32_t i = 0; i < topology->node_count; i++) {
        const struct kt_topology_node *node = &topology->nodes[i];
        struct joint *previous = chained_to(topology, joints, i);
        if (!previous || !kt_topology_node_runs_kernel(node))
            continue;
        previous->precedes_kernel = true;
        if (kt_topology_node_runs_kernel(&topology->nodes[previous - joints]))
            previous->overlapped = memcmp(&topology->edges[node->first_input].data, &programmatic,
                                          sizeof programmatic) == 0;
    }
}

static struct kt_shape *shape_of(const struct kt_stamping *stamping,
                                 const struct kt_topology_node *node)
{
    return node->kernel ? node->shape
                        : kt_transfer_shape(&node->transfer, stamping->context->device, false);
}

/* A copy engine needs no room on the GPU, and a stamp does. So a copy that one runs is timed only
 * between stamps that are there anyway. */
static bool gets_probe(const struct kt_topology_node *node, const struct joint *joint,
                       const struct joint *previous)
{
    if (!kt_topology_node_runs_transfer(node))
        return kt_topology_node_runs_kernel(node);
    return node->transfer.is_kernel || (previous && previous->probe && joint->precedes_kernel);
}

static void list_unstamped(struct kt_stamping *stamping, const struct kt_topology *topology,
                           const struct joint *joints)
{
    for (uint32_t i = 0; i < topology->node_count; i++) {
        const struct kt_topology_node *node = &topology->nodes[i];
        if (kt_topology_node_runs_transfer(node) && !joints[i].probe)
            stamping->probes[stamping->probe_count + stamping->unstamped_count++] =
                (struct kt_probe){.shape = shape_of(stamping, node), .bytes = node->transfer.bytes};
    }
}

static bool add_probe(struct kt_stamping *stamping, struct joint *joint,
                      const struct joint *previous, const struct kt_topology_node *node)
{
    bool has_control = !joint->overlapped && stamping->probe_count >= stamping->next_control;
    struct kt_probe *probe = joint->probe = &stamping->probes[stamping->probe_count++];

    *probe = (struct kt_probe){.before = stamping->stamp_count,
                               .branch = joint->branch,
                               .has_control = has_control,
                               .is_overlapped = joint->overlapped,
                               .origin = node->origin,
                               .shape = shape_of(stamping, node),
                               .bytes = kt_topology_node_bytes(node)};
    /* In a chain, one node ends a kernel and starts the next. */
    if (previous && previous->probe)
        probe->before =
            previous->probe->after + (previous->probe->has_control || previous->overlapped);
    else if (!add_stamp(stamping, node, &joint->in, NULL, false) ||
             !join(node->graph, joint->in, node->handle, false))
        return false;

    probe->after = stamping->stamp_count;
    if (!add_stamp(stamping, node, &joint->out, NULL, joint->overlapped) ||
        !join(node->graph, node->handle, joint->out, joint->overlapped))
        return false;
    if (has_control)
        stamping->next_control = stamping->probe_count + KERNELS_PER_CONTROL;
    return !has_control || add_stamp(stamping, node, &joint->out, joint->out, false);
}

/* A programmatic edge and an ordinary one may join the same two nodes. */
static bool repeats_an_edge(const struct kt_topology *topology, const struct kt_topology_edge *edge)
{
    const struct kt_topology_edge *other = &topology->edges[topology->nodes[edge->to].first_input];
    while (other->from != edge->from)
        other++;
    return other != edge;
}

static bool insert(struct kt_stamping *stamping, const struct kt_topology *topology,
                   struct joint *joints)
{
    uint32_t branches = 0;

    for (uint32_t i = 0; !stamping->owner && i < topology->node_count; i++)
        stamping->owner = topology->nodes[i].owner;
    find_overlaps(topology, joints);
    for (uint32_t i = 0; i < topology->node_count; i++) {
        const struct kt_topology_node *node = &topology->nodes[i];
        const struct joint *previous = chained_to(topology, joints, i);
        joints[i].in = joints[i].out = node->handle;
        joints[i].branch = previous ? previous->branch : branches++;
        if (gets_probe(node, &joints[i], previous) &&
            !add_probe(stamping, &joints[i], previous, node))
            return false;
    }
    list_unstamped(stamping, topology, joints);
    for (uint32_t i = 0; i < topology->edge_count; i++) {
        const struct kt_topology_edge *edge = &topology->edges[i];
        const struct joint *from = &joints[edge->from], *to = &joints[edge->to];
        if ((from->probe || to->probe) &&
            !(part(topology, edge, from->overlapped) &&
              (repeats_an_edge(topology, edge) ||
               join(topology->nodes[edge->to].graph, from->out, to->in, from->overlapped))))
            return false;
    }
    return true;
}

bool kt_stamping_insert(struct kt_stamping *stamping, const struct kt_topology *topology)
{
    struct joint *joints = calloc(topology->node_count, sizeof *joints);
    bool inserted = joints && insert(stamping, topology, joints);
    free(joints);
    return inserted;
}
