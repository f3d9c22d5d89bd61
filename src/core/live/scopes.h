/* The live trees of scopes and of call stacks. Any thread. Index 0 is the root. Finding a node that
 * exists takes no lock. Past a limit the result is a node named "<other>", and a note says so. */
#pragma once

#include "core/model/profile.h"

/* Copies the name. Past the depth limit it returns the parent. Once a series such as "step 1",
 * "step 2" has folded, its new members all get the scope "step N". Earlier ones keep their own, and
 * join it when a snapshot is folded (core/model/fold.h). */
uint32_t kt_scope_get(uint32_t parent, const char *name);

/* From now on a scope of this name is a folded one, for a caller that folds names by itself. */
void kt_scope_declare_folded(const char *pattern);

/* Counts one opening of the scope. */
void kt_scope_enter(uint32_t scope);

/* Books that the scope, which is not the root, has been open from `since_ns` of kt_recorded_ns(),
 * or from the last reset if that is later. Returns the time up to which it is now booked. */
uint64_t kt_scope_add_host_time(uint32_t scope, uint64_t since_ns);

/* As "outer/inner", from malloc; NULL with no memory. The scope is not the root. */
char *kt_scope_live_path(uint32_t scope);

/* The frame called from `parent`. In a snapshot it is named by its address, as "0x7f…", until a
 * backend's describe() replaces that. */
uint32_t kt_stack_frame_get(uint32_t parent, uintptr_t address);

/* For the rest of core, with its lock held. */
uint32_t kt_scope_other_locked(void);
/* A row was made for this scope. A series that fills the tables with rows folds early. */
void kt_scope_charge_locked(uint32_t scope);

/* For the session, one at a time and without the core lock. A snapshot holds every node that there
 * was when it began, at the same index. */
bool kt_scopes_snapshot(struct kt_profile *profile);
void kt_scopes_reset(void);
