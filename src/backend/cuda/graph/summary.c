#include "backend/cuda/graph/summary.h"

#include "base/hash.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_shapes(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct kt_graph_count *)left)->shape;
    uintptr_t b = (uintptr_t)((const struct kt_graph_count *)right)->shape;
    return (a > b) - (a < b);
}

static struct kt_shape *grouped_shape(const struct kt_topology_node *node)
{
    struct kt_dims dims = node->dims;
    dims.flags |= KT_SHAPE_GROUPED;
    return kt_shape_get(node->kernel, &dims);
}

static void count_by_shape(struct kt_executable *executable, uint32_t device)
{
    struct kt_graph_count *counts = executable->counts;
    bool grouped = executable->whole_note;
    uint32_t nodes = 0, shapes = 0;

    executable->kernel_count = 0;
    executable->may_block = false;
    for (uint32_t i = 0; i < executable->topology.node_count; i++) {
        const struct kt_topology_node *node = &executable->topology.nodes[i];
        const struct kt_transfer *transfer = &node->transfer;
        if (kt_topology_node_runs_kernel(node)) {
            counts[nodes++] =
                (struct kt_graph_count){grouped ? grouped_shape(node) : node->shape, 1};
            executable->kernel_count++;
        } else if (kt_topology_node_runs_transfer(node)) {
            struct kt_shape *shape = kt_transfer_shape(transfer, device, grouped);
            if (node->origin)
                shape->last_origin = node->origin;
            counts[nodes++] = (struct kt_graph_count){shape, 1, transfer->bytes};
            executable->may_block |= kt_transfer_needs_host(transfer);
        }
    }
    qsort(counts, nodes, sizeof *counts, compare_shapes);
    for (uint32_t i = 0; i < nodes; i++) {
        if (shapes && counts[shapes - 1].shape == counts[i].shape) {
            counts[shapes - 1].calls++;
            counts[shapes - 1].bytes += counts[i].bytes;
        } else {
            counts[shapes++] = counts[i];
        }
    }
    executable->count_length = shapes;
}

/* Named by its kernels, so that it is the same row in the next run. */
static struct kt_shape *own_row(const struct kt_executable *executable, uint32_t device)
{
    uint64_t hash = 0;
    uint32_t kernels = 0;
    char name[64];

    for (uint32_t i = 0; i < executable->topology.node_count; i++) {
        const struct kt_topology_node *node = &executable->topology.nodes[i];
        uint64_t part = node->kernel ? node->kernel->fingerprint : (uint64_t)node->type;
        hash = kt_hash(&part, sizeof part, hash);
        kernels += node->kernel != NULL;
    }
    snprintf(name, sizeof name, "graph of %" PRIu32 " kernel%s #%08" PRIx32, kernels,
             kernels == 1 ? "" : "s", (uint32_t)hash);
    struct kt_kernel_key key = {KT_API_CUDA, KT_KIND_GRAPH, device, name};
    return kt_shape_get(kt_kernel_get(&key), &(struct kt_dims){{1, 1, 1}});
}

bool kt_executable_summarize(struct kt_executable *executable,
                             const struct kt_cuda_context *launched_in)
{
    if (executable->summarized)
        return true;

    struct kt_graph_count *counts =
        reallocarray(executable->counts, executable->topology.node_count + 1, sizeof *counts);
    if (!counts) {
        kt_note_no_memory();
        return false;
    }
    executable->counts = counts;
    count_by_shape(executable, launched_in->device);
    executable->whole = own_row(executable, launched_in->device);
    executable->summarized = true;
    return true;
}
