/* Which process this is, and which run it belongs to. A run is a process that was started with
 * ktrace preloaded, with all that it starts in turn. */
#pragma once

#include "core/model/profile.h"

/* For the constructor. Notes what the program may change later, and joins the run that this value
 * of KT_RUN_VARIABLE names. True when it names none, so that a new run starts. */
bool kt_identity_start(const char *inherited_run);
void kt_identity_forked(void);

/* Fills the program, host, pid, rank and start time. The texts are static, so calls must not
 * overlap. Reads the environment. */
void kt_identity_read(struct kt_process *process);

/* The directory that the program started in; empty when that is unknown. */
const char *kt_identity_folder(void);

/* When the run began, on the wall clock. */
uint64_t kt_run_started_ns(void);

/* The entry of the environment, as NAME=VALUE, that makes a process part of this run. */
#define KT_RUN_VARIABLE "LIBKTRACE_RUN"
char *kt_run_entry(void);
