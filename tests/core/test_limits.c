#include "core/live/scopes.h"
#include "core/model/bounds.h"
#include "support.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *numbered(int number)
{
    static char name[32];
    snprintf(name, sizeof name, "name%d", number);
    return name;
}

START_TEST(shapes_and_sites_add_up_when_only_some_calls_are_timed)
{
    uint64_t random = 3;
    for (int i = 0; i < 5000; i++) {
        struct kt_site site = {kt_scope_get(0, numbered((int)(next_fraction(&random) * 9)))};
        struct kt_shape *shape = shape_of("a", (uint32_t)(next_fraction(&random) * 100));
        struct kt_ticket ticket = launch_at(shape, i % 5 ? site : (struct kt_site){0}, 0);
        if (next_fraction(&random) < 0.03)
            kt_record_reading(ticket, &(struct kt_reading){1e4 * next_fraction(&random), 33.3});
    }
    const struct kt_profile *profile = snapshot();
    assert_parts_add_up(row_named(profile, "a"));
    ck_assert(kt_stats_estimated(&row_named(profile, "a")->stats) && note_of(profile, "estimated"));
}
END_TEST

START_TEST(kernels_past_the_limit_share_one_row)
{
    for (int i = 0; i < KT_MAX_KERNELS + 10; i++)
        launch(numbered(i), 5);
    const struct kt_profile *profile = snapshot();
    ck_assert_uint_eq(profile->kernel_count, KT_MAX_KERNELS + 1);
    ck_assert_uint_eq(row_named(profile, "<other>")->stats.calls, 10);
    ck_assert_double_eq(kt_profile_gpu_ns(profile), 5.0 * (KT_MAX_KERNELS + 10));
    ck_assert(note_of(profile, "kernel-limit"));
}
END_TEST

START_TEST(shapes_past_the_limit_share_one_shape)
{
    for (uint32_t grid = 1; grid <= 1000; grid++)
        launch_at(shape_of("a", grid), (struct kt_site){0}, grid);
    const struct kt_profile *profile = snapshot();
    ck_assert_uint_eq(profile->kernels[0].shape_count, KT_MAX_SHAPES_PER_KERNEL + 1);
    ck_assert_double_eq(profile->kernels[0].stats.total_ns, 500500);
    ck_assert(note_of(profile, "shape-limit"));
}
END_TEST

START_TEST(scopes_and_sites_past_their_limits_keep_the_totals)
{
    setenv("KTRACE_FOLD_ABOVE", "0", 1);
    struct kt_shape *shapes[] = {shape_of("a", 1), shape_of("a", 2), shape_of("a", 3)};
    for (int i = 0; i < KT_MAX_SCOPES + 10; i++) {
        struct kt_site site = {kt_scope_get(0, numbered(i))};
        for (size_t j = 0; j < KT_LENGTH(shapes); j++)
            launch_at(shapes[j], site, 2);
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq(profile->kernels[0].stats.total_ns, 6.0 * (KT_MAX_SCOPES + 10));
    assert_parts_add_up(&profile->kernels[0]);
    ck_assert(note_of(profile, "scope-limit") && note_of(profile, "site-limit"));
}
END_TEST

START_TEST(deep_scopes_long_names_and_many_devices_are_cut_with_a_note)
{
    static char name[KT_MAX_NAME_BYTES + 100];
    uint32_t scope = 0, device = 0;

    memset(name, 'x', sizeof name - 1);
    launch(name, 1);
    name[sizeof name - 2] = 'y';
    launch(name, 1);
    for (int depth = 0; depth < 100; depth++) {
        scope = kt_scope_get(scope, name);
        device = kt_device_get(depth, &(struct kt_device){KT_API_VULKAN, "many"});
    }
    const struct kt_profile *profile = snapshot();
    ck_assert(scope == KT_MAX_SCOPE_DEPTH && device == KT_MAX_DEVICES - 1);
    ck_assert_uint_eq(strlen(profile->kernels[0].name), KT_MAX_NAME_BYTES);
    ck_assert(strcmp(profile->kernels[0].name, profile->kernels[1].name) != 0);
    ck_assert(note_of(profile, "name-limit") && note_of(profile, "scope-name-limit"));
    ck_assert(note_of(profile, "scope-depth-limit") && note_of(profile, "device-limit"));
}
END_TEST

START_TEST(a_reading_that_cannot_be_real_is_lost_with_a_note)
{
    const double absurd_ns[] = {NAN, INFINITY, 0x1p64, 1.7e18};

    launch("a", 10);
    for (size_t i = 0; i < KT_LENGTH(absurd_ns); i++)
        kt_record_reading(launch("a", 0), &(struct kt_reading){absurd_ns[i], 1});
    const struct kt_profile *profile = snapshot();
    const struct kt_stats *stats = &profile->kernels[0].stats;
    ck_assert(stats->calls == 5 && stats->timed == 1 && stats->lost == 4 && stats->total_ns == 50);
    ck_assert(strstr(note_of(profile, "bad-duration"), ": 4."));
}
END_TEST

START_TEST(a_frame_of_centuries_does_not_wrap_around)
{
    launch("a", 1);
    for (int i = 0; i < 100; i++)
        launch(numbered(i), 3e17);
    kt_record_frame();
    ck_assert_uint_eq(snapshot()->frames.max_ns, UINT64_C(1) << 62);
}
END_TEST

static double heap_mib_after(int rounds, uint64_t *random)
{
    for (int i = 0; i < 5000; i++) {
        struct kt_shape *shape = shape_of(numbered(i), 1);
        for (int round = 0; round < rounds; round++)
            launch_at(shape, (struct kt_site){0}, 5000 + 200 * next_fraction(random));
    }
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / (1 << 20);
}

START_TEST(memory_does_not_grow_with_the_number_of_launches)
{
    uint64_t random = 4;
    double first_mib = heap_mib_after(40, &random), later_mib = heap_mib_after(360, &random);
    printf("5,000 kernels: %.2f MiB, and %.2f MiB after ten times the launches\n", first_mib,
           later_mib);
    fflush(stdout);
    /* A sanitizer's allocator reports 0, so only the plain build shows this. */
    ck_assert(later_mib < 32 && later_mib - first_mib < 1);
}
END_TEST

int main(void)
{
    return run_tests("limits",
                     (const TTest *[]){shapes_and_sites_add_up_when_only_some_calls_are_timed,
                                       kernels_past_the_limit_share_one_row,
                                       shapes_past_the_limit_share_one_shape,
                                       scopes_and_sites_past_their_limits_keep_the_totals,
                                       deep_scopes_long_names_and_many_devices_are_cut_with_a_note,
                                       a_reading_that_cannot_be_real_is_lost_with_a_note,
                                       a_frame_of_centuries_does_not_wrap_around,
                                       memory_does_not_grow_with_the_number_of_launches, NULL});
}
