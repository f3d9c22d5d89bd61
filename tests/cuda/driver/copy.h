/* Copies and fills, as work for the device. */
#pragma once

#include "driver/graph.h"

/* These check the parameters, and make a graph's node of them. */
CUresult content_of_copy(struct content *content, const CUDA_MEMCPY3D *copy);
CUresult content_of_fill(struct content *content, const CUDA_MEMSET_NODE_PARAMS *fill);

/* A graph with such a node is launched only once the host has moved those bytes. */
bool content_needs_host(const struct content *content);

/* NULL when it is no array. */
const CUDA_ARRAY3D_DESCRIPTOR *array_shape(const void *array);
