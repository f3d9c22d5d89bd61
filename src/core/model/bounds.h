/* What bounds a profile's memory. Past a limit, work goes to an "other" row and a note says so. */
#pragma once

enum {
    KT_MAX_DEVICES = 64,
    KT_MAX_KERNELS = 32768,
    KT_MAX_SHAPES_PER_KERNEL = 64,
    KT_MAX_SHAPES = 65536,
    /* Past these, launches are sampled with the rest of their shape, which needs no note. */
    KT_MAX_VARIANTS_PER_SHAPE = 64,
    KT_MAX_VARIANTS = 8192,
    /* Scopes and tags together. A name under two parents is two scopes. */
    KT_MAX_SCOPES = 131072,
    KT_MAX_SCOPE_DEPTH = 64,
    KT_MAX_STARTED_RANGES = 4096, /* Open at once on one thread. */
    KT_MAX_STACK_FRAMES = 131072,
    /* Combinations of a shape with a scope, a call stack or a tile level. */
    KT_MAX_CELLS = 262144,
    /* Combinations of a Python stack with a native one, or else with a scope. */
    KT_MAX_ORIGINS = 32768,
    KT_MAX_ORIGINS_PER_SHAPE = 256,
    KT_MAX_SHARES = 131072, /* Combinations of a shape with an origin. */
    KT_MAX_PYTHON_FRAMES = 65536,
    KT_MAX_PYTHON_PLACES = 32768, /* Lines that some frame was at. */
    KT_MAX_PYTHON_FILES = 4096,
    KT_MAX_PYTHON_CLASSES = 4096,
    KT_MAX_PYTHON_DEPTH = 256,
    KT_MAX_NATIVE_STACKS = 8192,
    KT_MAX_LANES = 256, /* Of the timeline, for each device. */
    KT_MAX_NAME_BYTES = 32768,
    KT_MAX_SCOPE_NAME_BYTES = 256,
    KT_MAX_NOTES = 128,
};

#define KT_ORIGIN_LIMIT_MESSAGE                                                             \
    "There was no room for more places that launch work. The rest have no line, module or " \
    "operator."
