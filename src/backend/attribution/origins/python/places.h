/* Turns frames into places: lines of Python, which outlast their code objects. Any thread. */
#pragma once

#include "backend/attribution/origins/python/files.h"
#include "backend/attribution/origins/python/frames.h"

/* What a function's name and file say of the work that runs inside it. */
enum kt_role {
    KT_ROLE_NONE,
    KT_ROLE_OPTIMIZER,
    KT_ROLE_CLOSURE,  /* An optimizer's call back to the model. */
    KT_ROLE_BACKWARD, /* It may be waiting for the autograd thread. */
    /* In the rest, the class of `self` matters. */
    KT_ROLE_MODULE,
    KT_ROLE_MAYBE_MODULE,    /* A library's __call__. */
    KT_ROLE_MAYBE_OPTIMIZER, /* Any step(). */
    KT_ROLE_NODE,            /* The backward half of an autograd Function. */
};

/* Lives until exit. */
struct kt_python_place {
    struct kt_python_file *file;
    uint32_t line;
    enum kt_role role;
    char function[];
};

/* What an earlier frame gave, which spares the look-up for one like it. All zero at first. */
struct kt_python_hint {
    uint64_t key;
    const struct kt_python_place *place;
};

/* NULL for a frame that is no part of a stack: a hidden one, or one for which there is no room. */
const struct kt_python_place *kt_python_place_of(const struct kt_python_frame *frame,
                                                 struct kt_python_memory *memory,
                                                 struct kt_python_hint *hint);

/* The module or the node that the frame runs, as its role says: a name that lives until exit, or
 * NULL. The frame must hold still. `likely` is any earlier result. */
const char *kt_python_owner_of(const struct kt_python_frame *frame, enum kt_role role,
                               struct kt_python_memory *memory, const char *likely);
