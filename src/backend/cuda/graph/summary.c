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

static void count_by_shape(struct kt_executable *executable)
{
    struct kt_graph_count *counts = executable->counts;
    uint32_t kernels = 0, shapes = 0;

    for (uint32_t i = 0; i < executable->topology.node_count; i++) {
        const struct kt_topology_node *node = &executable->topology.nodes[i];
        if (kt_topology_node_runs_kernel(node))
            counts[kernels++] = (struct kt_graph_count){
                executable->whole_note ? grouped_shape(node) : node->shape, 1};
    }
    qsort(counts, kernels, sizeof *counts, compare_shapes);
    for (uint32_t i = 0; i < kernels; i++) {
        if (shapes && counts[shapes - 1].shape == counts[i].shape)
            counts[shapes - 1].calls++;
        else
            counts[shapes++] = counts[i];
    }
    executable->kernel_count = kernels;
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
    count_by_shape(executable);
    executable->whole = own_row(executable, launched_in->device);
    executable->summarized = true;
    return true;
}
