#include "backend/cuda/graph/graph.h"

#include "backend/cuda/graph/pairing.h"
#include "backend/cuda/graph/twin_cache.h"
#include "base/map.h"
#include "base/thread.h"
#include "core/live/session.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

/* A graph updated more often than this is cloned again only when the budget allows. */
enum { LAUNCHES_THAT_EARN_A_CLONE = 16 };

static struct kt_map executables;
/* Keeps a record that kt_executable_lock_within() has found from being freed. */
static pthread_mutex_t removal_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_bool kt_graphs_distrusted;

void kt_graphs_forget(void)
{
    pthread_mutex_init(&removal_lock, NULL);
    memset(&executables, 0, sizeof executables);
}

struct kt_executable *kt_executable_lock(CUgraphExec handle)
{
    struct kt_executable *executable = kt_map_get(&executables, (uintptr_t)handle);
    if (executable)
        pthread_mutex_lock(&executable->lock);
    return executable;
}

struct kt_executable *kt_executable_lock_within(CUgraphExec handle, uint64_t wait_ns)
{
    if (!kt_lock_within(&removal_lock, wait_ns))
        return NULL;
    struct kt_executable *executable = kt_map_get(&executables, (uintptr_t)handle);
    bool locked = executable && kt_lock_within(&executable->lock, wait_ns);
    pthread_mutex_unlock(&removal_lock);
    return locked ? executable : NULL;
}

static void lose_track(struct kt_executable *executable)
{
    kt_twin_cache_failed(executable);
    executable->never_twinned = true;
    kt_note_lasting("cuda-graph-unread", "ktrace could not follow a graph or a change to it, so "
                                         "the counts of its kernels may be wrong or missing.");
}

static bool is_device_updatable(CUgraphNode node)
{
    CUlaunchAttributeValue value = {0};
    /* The attribute came with cuFuncLoad, and an older driver would log an error. */
    return kt_driver.cuFuncLoad &&
           KT_CALL(cuGraphKernelNodeGetAttribute, node,
                   CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
           value.deviceUpdatableKernelNode.deviceUpdatable;
}

static bool forbids_twin(const struct kt_executable *executable,
                         const struct kt_topology_node *node)
{
    /* Types past the last that is known to be safe include conditionals, and any still to come. */
    if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node->type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
        node->type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        return true;
    return node->kernel &&
           (node->context != executable->context || is_device_updatable(node->handle));
}

static void decide_if_twinnable(struct kt_executable *executable)
{
    const struct kt_topology *topology = &executable->topology;
    bool obstacle = executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;

    for (uint32_t i = 0; i < topology->node_count; i++) {
        if (!executable->context)
            executable->context = topology->nodes[i].context;
        obstacle = obstacle || forbids_twin(executable, &topology->nodes[i]);
    }
    if (executable->context)
        executable->context_life = executable->context->life;
    if (!obstacle)
        return;
    kt_twin_cache_time_whole(
        executable, "cuda-graph-whole",
        "A graph with allocation, conditional, device-launched, device-updatable or multi-context "
        "parts has a row of its own. Its kernels are counted, and their time is in that row. "
        "Kernels in conditional bodies, and launches made from the device, are not counted.");
    executable->never_twinned = true;
}

/* One change to an executable, which holds its lock and is charged to the budget. */
struct edit {
    struct kt_executable *executable;
    struct kt_context_guard guard;
    bool guarded;
    uint64_t started_ns;
};

static void take_clone(struct edit *edit, CUgraph source, bool is_new)
{
    struct kt_executable *executable = edit->executable;
    uint64_t started_ns = kt_now_ns();

    if (executable->never_twinned || !executable->context)
        return;
    kt_twin_cache_clone(executable, source);
    executable->clone_cost_ns = (double)(kt_now_ns() - started_ns);
    if (is_new)
        kt_twin_cache_anticipate(executable);

    /* Cloning serves only timing, so it is kept out of the fixed cost that end_edit() charges. */
    uint64_t cost_ns = kt_now_ns() - started_ns;
    kt_budget_charge((double)cost_ns, 0);
    edit->started_ns += cost_ns;
}

static bool begin_edit(struct edit *edit, CUgraphExec handle)
{
    edit->executable = kt_executable_lock(handle);
    if (!edit->executable)
        return false;
    edit->started_ns = kt_now_ns();
    edit->guarded = kt_context_guard_begin(&edit->guard, NULL);
    /* A twin must never run stale arguments, so every change comes through here. */
    edit->executable->twin_is_outdated = true;
    edit->executable->summarized = false;
    return true;
}

static void end_edit(struct edit *edit)
{
    if (edit->guarded)
        kt_context_guard_end(&edit->guard);
    pthread_mutex_unlock(&edit->executable->lock);
    kt_budget_charge_fixed((double)(kt_now_ns() - edit->started_ns));
}

void kt_graph_destroying(CUgraphExec handle)
{
    KT_KEEP_ERRNO;
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;

    pthread_mutex_lock(&removal_lock);
    struct kt_executable *executable = kt_map_remove(&executables, (uintptr_t)handle);
    pthread_mutex_unlock(&removal_lock);
    kt_twin_cache_drop_twin(executable);
    kt_twin_cache_drop_clone(executable);
    if (executable->last_launch && executable->context->life == executable->context_life)
        kt_driver.cuEventDestroy_v2(executable->last_launch);
    kt_topology_free(&executable->topology);
    free(executable->counts);
    end_edit(&edit);
    pthread_mutex_destroy(&executable->lock);
    free(executable);
}

static bool add_executable(CUgraphExec handle, unsigned long long flags)
{
    struct kt_executable *executable = calloc(1, sizeof *executable);
    if (!executable)
        return false;
    pthread_mutex_init(&executable->lock, NULL);
    executable->flags = flags;
    if (kt_map_put(&executables, (uintptr_t)handle, executable))
        return true;
    free(executable);
    return false;
}

void kt_graph_instantiated(CUgraphExec handle, CUgraph source, unsigned long long flags)
{
    struct edit edit;

    /* An executable that died with its context has left its record under this handle. */
    kt_graph_destroying(handle);
    if (add_executable(handle, flags) && begin_edit(&edit, handle)) {
        if (kt_topology_read(&edit.executable->topology, source)) {
            decide_if_twinnable(edit.executable);
            take_clone(&edit, source, true);
        } else {
            lose_track(edit.executable);
        }
        end_edit(&edit);
    }
}

static bool has_disabled_node(const struct kt_topology *topology)
{
    for (uint32_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].disabled)
            return true;
    return false;
}

/* After an update, setters still name the first graph's nodes, and disabled nodes stay so. */
static void adopt_topology(struct kt_executable *executable, struct kt_topology *update)
{
    if (!executable->unpaired && kt_pairing_adopt_update(&executable->topology, update)) {
        kt_topology_free(update);
        return;
    }
    kt_twin_cache_drop_twin(executable);
    if (has_disabled_node(&executable->topology))
        lose_track(executable);
    kt_topology_free(&executable->topology);
    executable->topology = *update;
    executable->unpaired = true;
}

void kt_graph_updated(CUgraphExec handle, CUgraph source)
{
    struct edit edit;
    struct kt_topology update;
    if (!begin_edit(&edit, handle))
        return;

    struct kt_executable *executable = edit.executable;
    kt_twin_cache_drop_clone(executable);
    /* An update of the twin could pair a disabled node with another than the program's did. */
    if (has_disabled_node(&executable->topology))
        kt_twin_cache_drop_twin(executable);
    if (kt_topology_read(&update, source))
        adopt_topology(executable, &update);
    else
        lose_track(executable);
    if (executable->launches_since_update >= LAUNCHES_THAT_EARN_A_CLONE ||
        !kt_session_has_calls() || kt_budget_affords(executable->clone_cost_ns))
        take_clone(&edit, source, false);
    executable->launches_since_update = 0;
    end_edit(&edit);
}

static struct kt_topology_node *find_node(struct kt_executable *executable, CUgraphNode handle)
{
    struct kt_topology_node *node =
        executable->unpaired ? NULL : kt_topology_find(&executable->topology, handle);
    if (!node)
        lose_track(executable);
    return node;
}

void kt_graph_node_enabled(CUgraphExec handle, CUgraphNode node_handle, bool enabled)
{
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;
    struct kt_topology_node *node = find_node(edit.executable, node_handle);
    /* Other nodes need stamps now, which an update of the twin cannot give them. */
    if (node && node->disabled == enabled)
        kt_twin_cache_drop_twin(edit.executable);
    if (node)
        node->disabled = !enabled;
    end_edit(&edit);
}

static bool replace_child(struct kt_topology *topology, const struct kt_topology_node *child,
                          CUgraph graph)
{
    struct kt_topology update;
    bool paired =
        kt_topology_read(&update, graph) && kt_pairing_adopt_child(topology, child, &update);
    kt_topology_free(&update);
    return paired;
}

static bool repeat_on_clone(struct kt_executable *executable, const struct kt_topology_node *node,
                            const struct kt_node_change *change)
{
    struct kt_topology *copy = &executable->clone_topology;
    struct kt_context_guard guard;

    if ((!copy->nodes && !kt_topology_read(copy, executable->clone)) ||
        copy->node_count != executable->topology.node_count)
        return false;
    if (!kt_context_guard_begin(&guard, change->context))
        return false;
    bool repeated = change->repeat(copy->nodes[node->clone_index].handle, change->argument);
    kt_context_guard_end(&guard);
    /* A new child graph has new nodes. */
    if (change->child)
        kt_topology_free(copy);
    return repeated;
}

void kt_graph_node_changed(CUgraphExec handle, CUgraphNode node_handle,
                           const struct kt_node_change *change)
{
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;

    struct kt_executable *executable = edit.executable;
    struct kt_topology_node *node = find_node(executable, node_handle);
    if (node && ((change->kernel && !kt_topology_set_kernel(node, change->kernel)) ||
                 (change->child && !replace_child(&executable->topology, node, change->child))))
        lose_track(executable);
    if (node && (change->copy || change->fill))
        node->transfer =
            change->copy ? kt_transfer_3d(change->copy) : kt_transfer_fill_node(change->fill);
    if (node && executable->clone && !repeat_on_clone(executable, node, change))
        kt_twin_cache_failed(executable);
    end_edit(&edit);
}
