/* Pairs the nodes of two graphs as cuGraphExecUpdate does: exit nodes in their order, then each
 * pair's dependencies in the order of their edges. */
#pragma once

#include "backend/cuda/graph/topology.h"

/* Makes each node launch what its partner in the update does, and notes the partner's index as its
 * `clone_index`. False, with nothing changed, when the two do not pair up or there is no memory. */
bool kt_pairing_adopt_update(struct kt_topology *topology, const struct kt_topology *update);

/* The same for a replacement of one child graph, whose nodes pair in the order of their making. */
bool kt_pairing_adopt_child(struct kt_topology *topology, const struct kt_topology_node *child,
                            const struct kt_topology *replacement);

/* Whether a clone has, at each `clone_index`, a node of the same type and launch shape. */
bool kt_pairing_matches_clone(const struct kt_topology *topology, const struct kt_topology *clone);
