/* What the calling thread has said about the launches that it makes: its scopes, its tag, its
 * declared work, and its call stack when the user asked for stacks. */
#pragma once

#include "core/model/profile.h"

/* For one launch or recorded dispatch. Unless stacks are on, it takes no lock and allocates nothing
 * but when what holds a range or a tag has changed. It may change errno.
 * If work was declared, the site has a level, *work is filled and the declaration is used up. */
struct kt_site kt_site_take(struct kt_work *work);

/* The same with no level, for a call that brings its own work. */
struct kt_site kt_site_current(void);

/* For this thread's next launch. KT_LEVEL_UNDECLARED takes a declaration back. */
void kt_site_declare_work(const struct kt_work *work, enum kt_level level);
