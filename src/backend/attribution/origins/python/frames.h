/* Copies a thread's frames, and reads the code that they run. */
#pragma once

#include "backend/attribution/origins/python/memory.h"
#include "core/model/bounds.h"

/* Hashed as bytes. */
struct kt_python_frame {
    uintptr_t code;
    uintptr_t instruction; /* Its address; before 3.11, its index. */
    uintptr_t first_local;
    uintptr_t bytecode_index;
};

struct kt_python_frames {
    size_t count;
    struct kt_python_frame items[KT_MAX_PYTHON_DEPTH]; /* Innermost first. */
};

/* The thread is a PyThreadState. There are no frames when the interpreter is ending. */
void kt_python_frames_copy(struct kt_python_frames *frames, struct kt_python_memory *memory,
                           uintptr_t thread);

/* The line that the frame is at; 0 when it has none, as in the hidden frame under __init__. */
uint32_t kt_python_frame_line(const struct kt_python_frame *frame, struct kt_python_memory *memory);
