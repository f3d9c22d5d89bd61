#include "backend/cuda/graph/pairing.h"

#include <stdlib.h>
#include <string.h>

#define UNPAIRED UINT32_MAX

struct pairing {
    const struct kt_topology *ours, *theirs;
    uint32_t *partners; /* By our index. */
    uint32_t *unvisited, unvisited_count;
};

static bool pair(struct pairing *pairing, uint32_t ours, uint32_t theirs)
{
    if (pairing->partners[ours] != UNPAIRED)
        return pairing->partners[ours] == theirs;
    pairing->partners[ours] = theirs;
    pairing->unvisited[pairing->unvisited_count++] = ours;
    return true;
}

/* The next exit node, from this index on, of the graph whose nodes start at `first`; else `end`. */
static uint32_t next_exit(const struct kt_topology *topology, uint32_t first, uint32_t end,
                          uint32_t index)
{
    for (; index < end && topology->nodes[index].graph == topology->nodes[first].graph; index++)
        if (!topology->nodes[index].outputs)
            return index;
    return end;
}

static bool pair_exits(struct pairing *pairing, uint32_t our_first, uint32_t their_first,
                       uint32_t count)
{
    uint32_t our_end = our_first + count, their_end = their_first + count;

    for (uint32_t ours = our_first, theirs = their_first;; ours++, theirs++) {
        ours = next_exit(pairing->ours, our_first, our_end, ours);
        theirs = next_exit(pairing->theirs, their_first, their_end, theirs);
        if (ours == our_end || theirs == their_end)
            return ours == our_end && theirs == their_end;
        if (!pair(pairing, ours, theirs))
            return false;
    }
}

static bool pair_inputs_and_children(struct pairing *pairing, uint32_t index)
{
    const struct kt_topology_node *ours = &pairing->ours->nodes[index];
    const struct kt_topology_node *theirs = &pairing->theirs->nodes[pairing->partners[index]];
    uint32_t children = ours->end_of_children - ours->first_child;

    if (ours->type != theirs->type || ours->inputs != theirs->inputs ||
        children != theirs->end_of_children - theirs->first_child)
        return false;
    for (uint32_t i = 0; i < ours->inputs; i++)
        if (!pair(pairing, pairing->ours->edges[ours->first_input + i].from,
                  pairing->theirs->edges[theirs->first_input + i].from))
            return false;
    return pair_exits(pairing, ours->first_child, theirs->first_child, children);
}

static void adopt(struct kt_topology_node *node, const struct kt_topology_node *partner,
                  uint32_t clone_index)
{
    node->kernel = partner->kernel;
    node->shape = partner->shape;
    node->origin = partner->origin;
    if (partner->kernel)
        node->dims = partner->dims;
    else
        node->transfer = partner->transfer;
    node->clone_index = clone_index;
}

bool kt_pairing_adopt_update(struct kt_topology *topology, const struct kt_topology *update)
{
    uint32_t count = topology->node_count;
    uint32_t *indexes = count == update->node_count ? calloc(count + 1, 2 * sizeof *indexes) : NULL;
    if (!indexes)
        return false;

    struct pairing pairing = {topology, update, indexes, indexes + count};
    memset(pairing.partners, 0xff, count * sizeof *indexes);
    bool paired = pair_exits(&pairing, 0, 0, count);
    while (paired && pairing.unvisited_count)
        paired = pair_inputs_and_children(&pairing, pairing.unvisited[--pairing.unvisited_count]);
    for (uint32_t i = 0; paired && i < count; i++)
        adopt(&topology->nodes[i], &update->nodes[pairing.partners[i]], pairing.partners[i]);
    free(indexes);
    return paired;
}

bool kt_pairing_adopt_child(struct kt_topology *topology, const struct kt_topology_node *child,
                            const struct kt_topology *replacement)
{
    struct kt_topology_node *nodes = &topology->nodes[child->first_child];
    uint32_t first_in_clone = UNPAIRED;

    if (child->end_of_children - child->first_child != replacement->node_count)
        return false;
    for (uint32_t i = 0; i < replacement->node_count; i++) {
        if (nodes[i].type != replacement->nodes[i].type)
            return false;
        if (nodes[i].clone_index < first_in_clone)
            first_in_clone = nodes[i].clone_index;
    }
    for (uint32_t i = 0; i < replacement->node_count; i++)
        adopt(&nodes[i], &replacement->nodes[i], first_in_clone + i);
    return true;
}

bool kt_pairing_matches_clone(const struct kt_topology *topology, const struct kt_topology *clone)
{
    if (topology->node_count != clone->node_count)
        return false;
    for (const struct kt_topology_node *node = topology->nodes;
         node < topology->nodes + topology->node_count; node++) {
        const struct kt_topology_node *copy = &clone->nodes[node->clone_index];
        if (copy->type != node->type || copy->shape != node->shape)
            return false;
    }
    return true;
}
