/* The Python files that frames are in: whose each is, and what to call it. Any thread. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>

enum { KT_PYTHON_PATH_BYTES = 512 };

/* A stack's line is in its innermost file of the highest rank. */
enum kt_file_rank {
    KT_FILE_PLUMBING, /* Never a line: the standard library, frameworks and generated code. */
    KT_FILE_LAUNCHER, /* A script in bin/, or code from a string. */
    KT_FILE_PACKAGE,  /* Installed, as a program that is run with -m is. */
    KT_FILE_OWN,
};

struct kt_python_file {
    enum kt_file_rank rank;
    bool is_installed; /* Its code is loaded once, and stays. */
    bool is_generated; /* There may be no end of such files. */
    atomic_bool holds_a_line;
    uint16_t name_start; /* In the path: after site-packages, or else after the last folder. */
    char path[];
};

/* Lives until exit. NULL when there is no room. The path is shorter than KT_PYTHON_PATH_BYTES. */
struct kt_python_file *kt_python_file(const char *path);

/* The end of its path: as much as tells it from the other files that hold a line. */
const char *kt_python_file_name(const struct kt_python_file *file);
