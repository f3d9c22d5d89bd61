/* Check runs each test in a process of its own, so each starts with an empty live profile. */
#pragma once

#include "core/live/record.h"
#include "core/live/session.h"

#include <check.h>

struct kt_kernel *kernel_named(const char *name);
struct kt_shape *shape_of(const char *name, uint32_t grid);

/* Counts one call, and gives it a reading unless ns is 0. */
struct kt_ticket launch_at(struct kt_shape *shape, struct kt_site site, double ns);
struct kt_ticket launch(const char *name, double ns);

/* Valid until the next. */
const struct kt_profile *snapshot(void);
const struct kt_kernel_row *row_named(const struct kt_profile *profile, const char *name);
/* NULL when there is none. */
const char *note_of(const struct kt_profile *profile, const char *code);

void assert_parts_add_up(const struct kt_kernel_row *row);

/* The time that core sees, which passes only when a test says so. */
extern _Atomic uint64_t clock_ns;

/* Seeded, in [0, 1). */
double next_fraction(uint64_t *state);

/* The list ends with NULL. Returns main's status. */
int run_tests(const char *name, const TTest *const *tests);
