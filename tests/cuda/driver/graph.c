/* A graph's structure: its life, its edges, its copies and its user objects. */
#include "driver/graph.h"

#include <string.h>

static const CUgraphEdgeData plain_edge;

CUgraph graph_new(void)
{
    return object_new(GRAPH, sizeof(struct CUgraph_st), NULL);
}

CUgraphNode node_new(CUgraph graph, const struct content *content)
{
    CUgraphNode node = object_new(NODE, sizeof *node, NULL);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->content = *content;
    node->arguments[0] = &node->content.work.job;
    if (content->child) {
        node->content.child = graph_copy(content->child);
        node->content.child->embedded = true;
    }
    APPEND(graph->nodes, node);
    footprint_count_node(1, node->object.profilers);
    return node;
}

static void release_user_objects(CUgraph graph)
{
    for (size_t i = 0; i < graph->user_objects.count; i++) {
        CUuserObject object = graph->user_objects.items[i];
        if (--object->references == 0) {
            object->destructor.fn(object->destructor.userData);
            free(object);
        }
    }
    graph->user_objects.count = 0;
}

void graph_take_user_objects(CUgraph graph, CUgraph from)
{
    release_user_objects(graph);
    for (size_t i = 0; i < from->user_objects.count; i++) {
        from->user_objects.items[i]->references++;
        APPEND(graph->user_objects, from->user_objects.items[i]);
    }
}

CUgraph graph_copy(CUgraph graph)
{
    CUgraph copy = graph_new();
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        node_new(copy, &node->content)->original = node->object.serial;
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct edge edge = graph->edges.items[i];
        edge.from = copy->nodes.items[edge.from->index];
        edge.to = copy->nodes.items[edge.to->index];
        APPEND(copy->edges, edge);
    }
    graph_take_user_objects(copy, graph);
    return copy;
}

void graph_free(CUgraph graph)
{
    for (size_t i = graph->nodes.count; i-- > 0;) {
        CUgraphNode node = graph->nodes.items[i];
        if (node->content.child)
            graph_free(node->content.child);
        footprint_count_node(-1, node->object.profilers);
        object_free(node);
    }
    release_user_objects(graph);
    free(graph->nodes.items);
    free(graph->edges.items);
    free(graph->user_objects.items);
    object_free(graph);
}

CUresult graph_check_writable(CUgraph graph)
{
    TRY(object_check(graph, GRAPH));
    if (thread.profiler && !graph->object.profilers)
        misuse("the profiler changes the program's graph");
    return CUDA_SUCCESS;
}

bool graph_has(CUgraph graph, bool (*test)(const struct content *content))
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct content *content = &graph->nodes.items[i]->content;
        if (test(content) || (content->child && graph_has(content->child, test)))
            return true;
    }
    return false;
}

CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original, bool deep)
{
    if (original->index < graph->nodes.count &&
        graph->nodes.items[original->index]->original == original->object.serial)
        return graph->nodes.items[original->index];
    for (size_t i = 0; deep && i < graph->nodes.count; i++) {
        CUgraph child = graph->nodes.items[i]->content.child;
        CUgraphNode copy = child ? graph_find_copy(child, original, true) : NULL;
        if (copy)
            return copy;
    }
    return NULL;
}

size_t graph_count_nodes(CUgraph graph)
{
    size_t count = graph->nodes.count;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->content.child)
            count += graph_count_nodes(graph->nodes.items[i]->content.child);
    return count;
}

struct links graph_links(CUgraph graph, bool incoming)
{
    size_t *indices = zeroed((graph->nodes.count + graph->edges.count) * sizeof *indices);
    struct links links = {indices, indices + graph->nodes.count};
    for (size_t i = 0; i < graph->nodes.count; i++)
        links.first[i] = NO_INDEX;
    for (size_t i = graph->edges.count; i-- > 0;) {
        const struct edge *edge = &graph->edges.items[i];
        size_t *first = &links.first[(incoming ? edge->to : edge->from)->index];
        links.next[i] = *first;
        *first = i;
    }
    return links;
}

size_t *graph_order(CUgraph graph)
{
    size_t count = graph->nodes.count, placed = 0, stacked = 0;
    size_t *order = zeroed(count * sizeof *order), *awaited = zeroed(count * sizeof *awaited);
    size_t *stack = zeroed(count * sizeof *stack);
    struct links out = graph_links(graph, false);
    for (size_t i = 0; i < graph->edges.count; i++)
        awaited[graph->edges.items[i].to->index]++;
    for (size_t i = count; i-- > 0;)
        if (!awaited[i])
            stack[stacked++] = i;
    while (stacked) {
        size_t node = order[placed++] = stack[--stacked];
        for (size_t i = out.first[node]; i != NO_INDEX; i = out.next[i])
            if (--awaited[graph->edges.items[i].to->index] == 0)
                stack[stacked++] = graph->edges.items[i].to->index;
    }
    free(out.first);
    free(stack);
    free(awaited);
    if (placed == count)
        return order;
    free(order);
    return NULL;
}

static bool is_plain(const CUgraphEdgeData *data)
{
    return memcmp(data, &plain_edge, sizeof *data) == 0;
}

/* Sets the index of the edge between the two nodes, or the count of edges when there is none. */
static CUresult find_edge(CUgraph graph, struct edge edge, size_t *index)
{
    TRY(object_check(edge.from, NODE));
    TRY(object_check(edge.to, NODE));
    if (edge.from->graph != graph || edge.to->graph != graph || edge.from == edge.to)
        return CUDA_ERROR_INVALID_VALUE;
    for (*index = 0; *index < graph->edges.count; ++*index)
        if (graph->edges.items[*index].from == edge.from &&
            graph->edges.items[*index].to == edge.to)
            break;
    return CUDA_SUCCESS;
}

CUresult graph_connect(CUgraph graph, struct edge edge)
{
    size_t index;
    TRY(find_edge(graph, edge, &index));
    bool between_kernels = edge.from->content.type == CU_GRAPH_NODE_TYPE_KERNEL &&
                           edge.to->content.type == CU_GRAPH_NODE_TYPE_KERNEL;
    if (index < graph->edges.count || !(between_kernels || is_plain(&edge.data)))
        return CUDA_ERROR_INVALID_VALUE;
    APPEND(graph->edges, edge);
    return CUDA_SUCCESS;
}

static CUresult disconnect(CUgraph graph, struct edge edge)
{
    size_t index;
    TRY(find_edge(graph, edge, &index));
    if (index == graph->edges.count || graph_has(graph, content_is_unique))
        return CUDA_ERROR_INVALID_VALUE;
    struct edge *found = &graph->edges.items[index];
    if (memcmp(&found->data, &edge.data, sizeof edge.data) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    memmove(found, found + 1, (--graph->edges.count - index) * sizeof *found);
    return CUDA_SUCCESS;
}

static CUresult change_edges(CUresult (*change)(CUgraph, struct edge), CUgraph graph,
                             const CUgraphNode *from, const CUgraphNode *to,
                             const CUgraphEdgeData *data, size_t count)
{
    TRY(graph_check_writable(graph));
    for (size_t i = 0; i < count; i++)
        TRY(change(graph, (struct edge){from[i], to[i], data ? data[i] : plain_edge}));
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                size_t count)
{
    ENTER();
    return change_edges(graph_connect, graph, from, to, NULL, count);
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *data, size_t count)
{
    ENTER();
    return change_edges(graph_connect, graph, from, to, data, count);
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   size_t count)
{
    ENTER();
    return change_edges(disconnect, graph, from, to, NULL, count);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                      const CUgraphEdgeData *data, size_t count)
{
    ENTER();
    return change_edges(disconnect, graph, from, to, data, count);
}

/* There is no cuGraphGetEdges: on an H100 it does not give a node's edges in their own order. */
static CUresult get_inputs(CUgraphNode node, CUgraphNode *from, CUgraphEdgeData *data,
                           size_t *count)
{
    size_t found = 0;

    TRY(object_check(node, NODE));
    if ((data && !from) || (from && !*count))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < node->graph->edges.count && (!from || found < *count); i++) {
        const struct edge *edge = &node->graph->edges.items[i];
        if (edge->to != node)
            continue;
        if (from && !data && !is_plain(&edge->data))
            return CUDA_ERROR_LOSSY_QUERY;
        if (from)
            from[found] = edge->from;
        if (data)
            data[found] = edge->data;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *from, size_t *count)
{
    ENTER();
    return get_inputs(node, from, NULL, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *from, CUgraphEdgeData *data,
                                       size_t *count)
{
    ENTER();
    return get_inputs(node, from, data, count);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER();
    TRY(object_check(graph, GRAPH));
    if (nodes && !*count)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i] : NULL;
    if (!nodes || *count > graph->nodes.count)
        *count = graph->nodes.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER();
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    *graph = graph_new();
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    ENTER();
    TRY(object_check(graph, GRAPH));
    if (graph_has(graph, content_is_unique))
        return CUDA_ERROR_NOT_SUPPORTED;
    engine_spend(HOST_NODE_NS * graph_count_nodes(graph));
    *clone = graph_copy(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *copy, CUgraphNode original, CUgraph clone)
{
    ENTER();
    TRY(object_check(original, NODE));
    TRY(object_check(clone, GRAPH));
    *copy = graph_find_copy(clone, original, false);
    return *copy ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER_ON(graph);
    TRY(object_check(graph, GRAPH));
    if (graph->embedded)
        misuse("the graph belongs to a node");
    graph_free(graph);
    return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *object, void *data, CUhostFn destroy, unsigned references,
                            unsigned flags)
{
    ENTER();
    if (flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC || !references)
        return CUDA_ERROR_INVALID_VALUE;
    *object = zeroed(sizeof **object);
    **object = (struct CUuserObject_st){{destroy, data}, references};
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    ENTER();
    TRY(graph_check_writable(graph));
    for (unsigned i = 0; i < count; i++) {
        object->references += !(flags & CU_GRAPH_USER_OBJECT_MOVE);
        APPEND(graph->user_objects, object);
    }
    return CUDA_SUCCESS;
}
