#include "backend/cuda/graph/graph.h"

#include "backend/cuda/graph/executable.h"
#include "base/map.h"
#include "core/model/notes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A graph updated more often than this is cloned again only when the budget allows. */
enum { LAUNCHES_THAT_EARN_A_CLONE = 16 };

static struct kt_map executables;
static atomic_bool distrusted;

void kt_graphs_distrust(void)
{
    distrusted = true;
}

bool kt_graphs_are_trusted(void)
{
    return !distrusted;
}

void kt_graphs_forget(void)
{
    memset(&executables, 0, sizeof executables);
}

struct kt_executable *kt_executable_lock(CUgraphExec handle)
{
    struct kt_executable *executable = kt_map_get(&executables, (uintptr_t)handle);
    if (executable)
        pthread_mutex_lock(&executable->lock);
    return executable;
}

/* A twin must never run stale arguments, so every change comes through here. */
static void invalidate(struct kt_executable *executable)
{
    kt_twin_discard(executable->twin);
    executable->twin = NULL;
    executable->summarized = false;
}

static void drop_clone(struct kt_executable *executable)
{
    invalidate(executable);
    if (executable->clone)
        kt_driver.cuGraphDestroy(executable->clone);
    executable->clone = NULL;
    kt_plan_free(&executable->clone_plan);
}

void kt_executable_time_whole(struct kt_executable *executable, const char *code, const char *note)
{
    drop_clone(executable);
    if (executable->never_twinned)
        return;
    executable->whole_note_code = code;
    executable->whole_note = note;
}

void kt_executable_twin_failed(struct kt_executable *executable)
{
    kt_executable_time_whole(
        executable, "cuda-graph-no-twin",
        "ktrace could not keep a timed copy of a graph, so it has a row of its "
        "own. Its kernels are counted, and their time is in that row.");
}

static void lose_track(struct kt_executable *executable)
{
    kt_executable_twin_failed(executable);
    executable->never_twinned = true;
    kt_note_lasting("cuda-graph-unread", "ktrace could not follow a graph or a change to it, so "
                                         "the counts of its kernels may be wrong or missing.");
}

static bool is_device_updatable(CUgraphNode node)
{
    CUlaunchAttributeValue value = {0};
    return KT_CALL(cuGraphKernelNodeGetAttribute, node,
                   CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
           value.deviceUpdatableKernelNode.deviceUpdatable;
}

static bool forbids_twin(const struct kt_executable *executable, const struct kt_plan_node *node)
{
    /* Types past the last that is known to be safe include conditionals, and any still to come. */
    if (node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || node->type == CU_GRAPH_NODE_TYPE_MEM_FREE ||
        node->type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        return true;
    return node->kernel &&
           (node->context != executable->context || is_device_updatable(node->handle));
}

static void look_for_obstacles(struct kt_executable *executable)
{
    const struct kt_plan *plan = &executable->plan;
    bool obstacle = executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;

    for (uint32_t i = 0; i < plan->node_count; i++) {
        if (!executable->context)
            executable->context = plan->nodes[i].context;
        obstacle = obstacle || forbids_twin(executable, &plan->nodes[i]);
    }
    if (executable->context)
        executable->context_life = executable->context->life;
    if (!obstacle)
        return;
    kt_executable_time_whole(
        executable, "cuda-graph-whole",
        "A graph with allocation, conditional, device-launched, device-updatable or multi-context "
        "parts has a row of its own. Its kernels are counted, and their time is in that row. "
        "Kernels in conditional bodies, and launches made from the device, are not counted.");
    executable->never_twinned = true;
}

/* What every change has around it. */
struct edit {
    struct kt_executable *executable;
    struct kt_visit visit;
    bool visiting;
    uint64_t started_ns;
    int saved_errno;
};

static void take_clone(struct edit *edit, CUgraph source)
{
    struct kt_executable *executable = edit->executable;
    uint64_t started_ns = kt_now_ns();
    CUgraph clone;

    if (executable->never_twinned || !executable->context)
        return;
    executable->whole_note = NULL;
    if (KT_CALL(cuGraphClone, &clone, source))
        executable->clone = clone;
    else
        kt_executable_twin_failed(executable);

    /* Unlike the rest of an edit, this is a cost of timing. */
    uint64_t cost_ns = kt_now_ns() - started_ns;
    executable->clone_cost_ns = (double)cost_ns;
    kt_budget_charge((double)cost_ns, 0);
    edit->started_ns += cost_ns;
}

static bool begin_edit(struct edit *edit, CUgraphExec handle)
{
    edit->executable = kt_executable_lock(handle);
    if (!edit->executable)
        return false;
    edit->saved_errno = errno;
    edit->started_ns = kt_now_ns();
    edit->visiting = kt_visit_begin(&edit->visit, NULL);
    invalidate(edit->executable);
    return true;
}

static void end_edit(struct edit *edit)
{
    if (edit->visiting)
        kt_visit_end(&edit->visit);
    pthread_mutex_unlock(&edit->executable->lock);
    kt_budget_charge_fixed((double)(kt_now_ns() - edit->started_ns));
    errno = edit->saved_errno;
}

void kt_graph_destroying(CUgraphExec handle)
{
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;

    struct kt_executable *executable = kt_map_remove(&executables, (uintptr_t)handle);
    drop_clone(executable);
    if (executable->last_launch && executable->context->life == executable->context_life)
        kt_driver.cuEventDestroy_v2(executable->last_launch);
    kt_plan_free(&executable->plan);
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
        if (kt_plan_read(&edit.executable->plan, source)) {
            look_for_obstacles(edit.executable);
            take_clone(&edit, source);
        } else {
            lose_track(edit.executable);
        }
        end_edit(&edit);
    }
}

static bool has_disabled_node(const struct kt_plan *plan)
{
    for (uint32_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].disabled)
            return true;
    return false;
}

/* Setters go on naming nodes of the first graph, and disabled nodes stay so. */
static void adopt_plan(struct kt_executable *executable, struct kt_plan *update)
{
    if (!executable->unpaired && kt_plans_pair_up(&executable->plan, update)) {
        kt_plan_copy_kernels(executable->plan.nodes, update);
        kt_plan_free(update);
        return;
    }
    if (has_disabled_node(&executable->plan))
        lose_track(executable);
    kt_plan_free(&executable->plan);
    executable->plan = *update;
    executable->unpaired = true;
}

void kt_graph_updated(CUgraphExec handle, CUgraph source)
{
    struct edit edit;
    struct kt_plan update;
    if (!begin_edit(&edit, handle))
        return;

    struct kt_executable *executable = edit.executable;
    drop_clone(executable);
    if (kt_plan_read(&update, source))
        adopt_plan(executable, &update);
    else
        lose_track(executable);
    if (executable->launches_since_update >= LAUNCHES_THAT_EARN_A_CLONE ||
        kt_budget_affords(executable->clone_cost_ns))
        take_clone(&edit, source);
    executable->launches_since_update = 0;
    end_edit(&edit);
}

static struct kt_plan_node *find_node(struct kt_executable *executable, CUgraphNode handle)
{
    struct kt_plan_node *node =
        executable->unpaired ? NULL : kt_plan_find(&executable->plan, handle);
    if (!node)
        lose_track(executable);
    return node;
}

void kt_graph_node_enabled(CUgraphExec handle, CUgraphNode node_handle, bool enabled)
{
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;
    struct kt_plan_node *node = find_node(edit.executable, node_handle);
    if (node)
        node->disabled = !enabled;
    end_edit(&edit);
}

static bool replace_child(struct kt_plan *plan, const struct kt_plan_node *child, CUgraph graph)
{
    struct kt_plan update;
    bool paired = kt_plan_read(&update, graph) && kt_plan_child_pairs_up(plan, child, &update);
    if (paired)
        kt_plan_copy_kernels(&plan->nodes[child->first_child], &update);
    kt_plan_free(&update);
    return paired;
}

static bool repeat_on_clone(struct kt_executable *executable, const struct kt_plan_node *node,
                            const struct kt_node_change *change)
{
    struct kt_plan *copy = &executable->clone_plan;
    struct kt_visit visit;

    if (!copy->nodes &&
        !(kt_plan_read(copy, executable->clone) && kt_plans_pair_up(copy, &executable->plan)))
        return false;
    if (!kt_visit_begin(&visit, change->context))
        return false;
    bool repeated =
        change->repeat(copy->nodes[node - executable->plan.nodes].handle, change->argument);
    kt_visit_end(&visit);
    /* A new child graph has new nodes. */
    if (change->child)
        kt_plan_free(copy);
    return repeated;
}

void kt_graph_node_changed(CUgraphExec handle, CUgraphNode node_handle,
                           const struct kt_node_change *change)
{
    struct edit edit;
    if (!begin_edit(&edit, handle))
        return;

    struct kt_executable *executable = edit.executable;
    struct kt_plan_node *node = find_node(executable, node_handle);
    if (node && ((change->kernel && !kt_plan_set_kernel(node, change->kernel)) ||
                 (change->child && !replace_child(&executable->plan, node, change->child))))
        lose_track(executable);
    if (node && executable->clone && !repeat_on_clone(executable, node, change))
        kt_executable_twin_failed(executable);
    end_edit(&edit);
}
