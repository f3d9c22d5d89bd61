/* Which process this is, and which run it belongs to. A run is a process that was started with
 * ktrace preloaded, with all that it starts in turn. */
#pragma once

#include "core/model/profile.h"

#include <limits.h>

#define KT_RUN_VARIABLE "LIBKTRACE_RUN"

/* Constant after kt_identity_start(). */
extern struct kt_run {
    uint64_t started_ns; /* On the wall clock. */
    /* The entry of the environment that makes a process part of this run. */
    char entry[sizeof KT_RUN_VARIABLE "=18446744073709551615"];
    char folder[PATH_MAX]; /* Where this process started; empty when that is unknown. */
    bool is_go;            /* The program is written in Go, which exits by a bare system call. */
} kt_run;

/* For the constructor. Notes what the program may change later, and joins the run that this value
 * of KT_RUN_VARIABLE names. True when it names none, so that a new run starts. */
bool kt_identity_start(const char *inherited_run);
void kt_identity_forked(void);

/* Fills the program, command, host, pid, rank and start time. The texts are static, so calls must
 * not overlap. Reads the environment. */
void kt_identity_read(struct kt_process *process);
