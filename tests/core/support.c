#include "support.h"

#include <string.h>

_Atomic uint64_t clock_ns = KT_SECOND;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int __real_clock_gettime(clockid_t, struct timespec *);
    uint64_t ns = clock_ns;

    if (clock != CLOCK_MONOTONIC)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){(time_t)(ns / KT_SECOND), (long)(ns % KT_SECOND)};
    return 0;
}

struct kt_kernel *kernel_named(const char *name)
{
    uint32_t device = kt_device_get(1, &(struct kt_device){KT_API_CUDA, "test"});
    return kt_kernel_get(&(struct kt_kernel_key){KT_API_CUDA, KT_KIND_KERNEL, device, name});
}

struct kt_shape *shape_of(const char *name, uint32_t grid)
{
    return kt_shape_get(kernel_named(name), &(struct kt_dims){{grid, 1, 1}, {32, 1, 1}});
}

struct kt_ticket launch_at(struct kt_shape *shape, struct kt_site site, double ns)
{
    if (!kt_recording())
        return (struct kt_ticket){0};
    struct kt_ticket ticket = kt_record_calls(kt_cell_get(shape, site), 1);
    kt_record_submission(&(struct kt_submission){{1}, 1});
    if (ns > 0)
        kt_record_reading(ticket, &(struct kt_reading){ns, 1});
    return ticket;
}

struct kt_ticket launch(const char *name, double ns)
{
    return launch_at(shape_of(name, 1), (struct kt_site){0}, ns);
}

const struct kt_profile *snapshot(void)
{
    static struct kt_profile profile;
    kt_profile_free(&profile);
    ck_assert(kt_session_snapshot(&profile));
    return &profile;
}

const struct kt_kernel_row *row_named(const struct kt_profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (strcmp(profile->kernels[i].name, name) == 0)
            return &profile->kernels[i];
    ck_abort_msg("no row %s", name);
    return NULL;
}

const char *note_of(const struct kt_profile *profile, const char *code)
{
    for (size_t i = 0; i < profile->note_count; i++)
        if (strcmp(profile->notes[i].code, code) == 0)
            return profile->notes[i].message;
    return NULL;
}

void assert_parts_add_up(const struct kt_kernel_row *row)
{
    uint64_t shape_calls = 0, site_calls = 0;
    double shape_ns = 0, site_ns = 0;
    for (size_t i = 0; i < row->shape_count; i++) {
        const struct kt_stats *stats = &row->shapes[i].stats;
        ck_assert_uint_le(stats->timed + stats->lost, stats->calls);
        shape_calls += stats->calls;
        shape_ns += stats->total_ns;
    }
    for (size_t i = 0; i < row->site_count; i++) {
        site_calls += row->sites[i].calls;
        site_ns += row->sites[i].total_ns;
    }
    ck_assert(shape_calls == row->stats.calls && site_calls == row->stats.calls);
    ck_assert(shape_ns == row->stats.total_ns && site_ns == row->stats.total_ns);
}

double next_fraction(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

int run_tests(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);

    tcase_set_timeout(all, 600);
    while (*tests)
        tcase_add_test(all, *tests++);
    suite_add_tcase(suite, all);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
