/* What the calling thread has said about the launches that it makes: its scopes, its tag, its
 * declared work, and its call stack when the user asked for stacks. */
#pragma once

#include "core/model/profile.h"

struct ktrace_work;

/* For one launch or recorded dispatch. It takes a lock or allocates only for a stack, or after the
 * thread's scope has changed. It may change errno.
 * If work was declared, the site has a level, *work is filled and the declaration is used up. */
struct kt_site kt_site_take(struct kt_work *work);

/* The site with no level, for a call that brings its own work. It leaves a declaration alone. */
struct kt_site kt_site_current(void);

/* For this thread's next launch. NULL takes a declaration back. */
void kt_site_declare_work(const struct ktrace_work *work);

/* Checks and copies the work that the program gave, and returns its level. It may be NULL. */
enum kt_level kt_work_read(struct kt_work *work, const struct ktrace_work *given);

/* An amount or a peak that the program gave; 0, with a note, when it cannot be real. */
double kt_checked_amount(double amount);
