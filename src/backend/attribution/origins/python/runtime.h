/* The CPython that this process runs, and where it keeps what ktrace reads. Any thread. */
#pragma once

#include "base/base.h"

/* Offsets in bytes, as offsetof() gives them with that version's headers. */
struct kt_python_layout {
    uint8_t minor;
    bool is_free_threaded;
    struct {
        uint16_t frame;
        /* If it has one, `frame` leads to a _PyCFrame, and this from there to the frame. */
        bool has_cframe;
        uint16_t frame_in_cframe;
    } thread;
    struct {
        uint16_t previous, code, instruction, locals;
        uint16_t owner;          /* From 3.11. */
        uint16_t bytecode_index; /* Where each thread has bytecode of its own. */
    } frame;
    struct {
        uint16_t first_line, local_names, file, name, lines;
        uint16_t bytecode;  /* From 3.11. */
        uint16_t version;   /* From 3.12. No two code objects have the same, but for 0. */
        uint16_t bytecodes; /* Where each thread has its own. */
    } code;
    struct {
        uint16_t ascii, wide; /* Where the characters start. */
        uint8_t kind_bit;
    } string;
    uint16_t tuple_items;
};

struct kt_python {
    const struct kt_python_layout *layout;
    uint16_t header; /* The size of a PyObject, whose last word is its type. */
    uintptr_t code_type, string_type, cell_type;
    uintptr_t (*this_thread)(void); /* Its PyThreadState, or 0. */
    int (*is_finalizing)(void);
};

/* NULL with no CPython, with one that is unknown, and with KTRACE_PYTHON=0. The first call asks
 * the dynamic linker. */
const struct kt_python *kt_python(void);
