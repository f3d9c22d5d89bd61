/* What the calling thread has said about the launches that it makes: its scopes, its tag, its
 * declared work, and its call stack when the user asked for stacks. */
#pragma once

#include "core/profile.h"

/* For one launch or recorded dispatch. Takes no lock and allocates nothing unless stacks are on.
 * If work was declared, the site has a level, *work is filled and the declaration is used up. */
struct kt_site kt_context_take(struct kt_work *work);
