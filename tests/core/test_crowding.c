/* Which rows are marked as waiting for room on the GPU, given when their readings ran. */
#include "support.h"

enum { US = 1000, STEP_NS = 1000 * US, LARGE_NS = 200 * US, STEPS = 20000 };

static const struct story {
    double large_waves, drawn; /* `drawn` is the chance that a launch is timed. */
    unsigned start_us, end_us; /* Of the small kernel. The large one runs from 0 to 200. */
    unsigned beside_every;     /* In the other steps the large one does not run. */
    unsigned alone_us;         /* The small kernel's time then. */
    bool same_lane, batched, marked;
} stories[] = {
    {1, 1, 60, 202, 1, .marked = true},
    {1, 0.05, 60, 202, 1, .marked = true},
    {1, 0.05, 60, 202, 1, .batched = true, .marked = true},
    {1, 1, 60, 202, 10, 2, .marked = true},
    /* It ends early, as one that found room would, but is far slower than when alone. */
    {1, 1, 10, 85, 1, 0},
    {1, 1, 10, 85, 2, 20, .marked = true},
    /* The large one leaves room, or has ended, or is seldom there. */
    {0.1, 1, 60, 202, 2, 2},
    {1, 1, 200, 340, 2, 2},
    {1, 1, 200, 340, 2, 2, .same_lane = true},
    {1, 0.05, 60, 202, 10, 142},
    {1, 0.05, 60, 202, 10, 142, .batched = true},
};

static void run(struct kt_shape *shape, struct kt_reading reading, bool is_drawn)
{
    struct kt_ticket ticket = kt_record_calls(&shape->plain, 1);
    if (is_drawn)
        kt_record_reading(ticket, &reading);
}

static void tell(const struct story *story)
{
    struct kt_shape *large = shape_of("large", 132), *small = shape_of("small", 1);
    uint64_t seed = 1;

    kt_shape_set_residency(large, (struct kt_residency){1, story->large_waves});
    kt_shape_set_residency(small, (struct kt_residency){1, 0.001});
    for (uint64_t step = 1; step <= STEPS; step++) {
        struct kt_reading reading = {LARGE_NS, 1 / story->drawn, .start_ns = step * STEP_NS,
                                     .lane = 1, .batch = story->batched ? step : 0};
        bool is_beside = step % story->beside_every == 0;
        bool is_drawn = next_fraction(&seed) < story->drawn;
        if (is_beside)
            run(large, reading, is_drawn);
        reading.start_ns += (uint64_t)story->start_us * US;
        reading.duration_ns = US * (is_beside ? story->end_us - story->start_us : story->alone_us);
        reading.lane += !story->same_lane;
        run(small, reading, story->batched ? is_drawn : next_fraction(&seed) < story->drawn);
    }

    const struct kt_profile *profile = snapshot();
    ck_assert_msg(kt_stats_include_waiting(&row_named(profile, "small")->stats) == story->marked,
                  "story %td", story - stories);
    ck_assert(!kt_stats_include_waiting(&row_named(profile, "large")->stats));
}

START_TEST(only_a_kernel_that_is_held_up_by_another_lane_is_marked)
{
    for (size_t i = 0; i < KT_LENGTH(stories); i++) {
        tell(&stories[i]);
        kt_session_reset();
    }
}
END_TEST

int main(void)
{
    return run_tests(
        "crowding",
        (const TTest *[]){only_a_kernel_that_is_held_up_by_another_lane_is_marked, NULL});
}
