/* Profiles for the tests of src/report, and short ways to write and read them. */
#pragma once

#include "parse.h"
#include "report/report.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#define HOSTILE_NAME "=a\"b,c;d\n%n\x1b[31m</script>|`x`\\\xff\xe2\x80\xae end\xe2\x80\xac"

extern const char *const sample_extensions[7];

/* One CUDA device, no kernels. */
struct kt_profile sample_empty(void);
/* 100 steps of 50 ms with a pageable copy, a pass, and 20 ms of idle time at train.py:41. */
struct kt_profile sample_training(void);

struct kt_kernel_row *sample_copy(struct kt_profile *profile, const char *name,
                                  struct kt_route route, uint64_t calls, uint64_t bytes,
                                  uint64_t ns);
/* Gives some of the named kernel's calls to a copy of the origin. */
void sample_own(struct kt_profile *profile, const char *name, struct kt_origin origin,
                uint64_t calls, double total_ns);
/* Puts every call so far in a step, and makes the GPU busy for all of each. */
void sample_steps(struct kt_profile *profile, uint64_t count, double wall_ns);
/* Turns busy time into idle time. */
void sample_idle(struct kt_profile *profile, struct kt_idle idle);

/* Has something of everything that a profile of one process can hold. */
struct kt_profile sample_full(void);

/* The same, with HOSTILE_NAME in every text. */
struct kt_profile sample_hostile(void);

struct sample_calls {
    const char *name;
    uint64_t calls, timed, ns; /* Every reading is `ns`, or up to `jitter_ns` more. */
    uint64_t jitter_ns;
    uint32_t device;
    struct kt_dims dims;
    struct kt_site site;
    struct kt_work work;
};

/* Adds a shape and a site to the named kernel. The row is valid until the next call. */
struct kt_kernel_row *sample_add(struct kt_profile *profile, struct sample_calls calls);
uint32_t sample_device(struct kt_profile *profile, enum kt_api api, const char *name);
uint32_t sample_node(struct kt_tree *tree, uint32_t parent, const char *name);

struct kt_kernel_row *sample_find(const struct kt_profile *profile, const char *name);

/* The result is valid until the next call. */
const char *written(const struct kt_profile *profile, const char *extension,
                    const struct kt_view_options *options);

/* Fails when the text is wider or longer. */
void assert_fits(const char *text, size_t columns, size_t lines);

/* Frees the inputs. */
struct kt_profile merged(struct kt_profile *inputs, size_t count);

/* Frees the profile, and gives what its JSON reads back as. */
struct kt_profile stored(struct kt_profile profile);

#define ck_assert_has(text, part) \
    ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%.3500s", part, text)
#define ck_assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "\"%s\" in:\n%.3500s", part, text)

/* Each test file defines this; main() is shared. */
void add_tests(TCase *tests);
