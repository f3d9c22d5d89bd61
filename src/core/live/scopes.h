/* The live trees of scopes and of call stacks. Any thread. Index 0 is the root. Finding a node that
 * exists takes no lock. Past a limit the result is a node named "<other>", and a note says so. */
#pragma once

#include "core/model/profile.h"

/* Copies the name. Past the depth limit it returns the parent. */
uint32_t kt_scope_get(uint32_t parent, const char *name);

/* Valid until exit. The root's is empty. */
const char *kt_scope_name(uint32_t scope);

/* Counts one opening of the scope. */
void kt_scope_enter(uint32_t scope);

/* The frame called from `parent`. In a snapshot it is named by its address, as "0x7f…", until a
 * backend's describe() replaces that. */
uint32_t kt_stack_frame_get(uint32_t parent, uintptr_t address);

/* For the rest of core, with its lock held. */
uint32_t kt_scope_other_locked(void);

/* For the session, one at a time and without the core lock. A snapshot holds every node that there
 * was when it began, at the same index. */
bool kt_scopes_snapshot(struct kt_profile *profile);
void kt_scopes_reset(void);
