#include "core/model/bounds.h"
#include "support.h"

#include <stdlib.h>

enum { KERNEL_NS = 10000, LONG_LIVED = 1, FIRST_OTHER = 2 };

static void run_in(uint64_t owner, uint64_t start_ns)
{
    kt_record_reading(launch("a", 0), &(struct kt_reading){KERNEL_NS, 1, .start_ns = start_ns,
                                                           .lane_owner = owner});
}

/* Its reading comes after its end, as when a stream is destroyed with no wait. */
static void run_in_short_lived(uint64_t owner, uint64_t start_ns)
{
    kt_lane_owner_began(0, owner);
    kt_lane_owner_ended(0, owner);
    run_in(owner, start_ns);
}

START_TEST(lanes_of_owners_that_ended_are_reused_and_a_living_one_keeps_its_own)
{
    setenv("KTRACE_TIMELINE", "2000", 1);
    kt_lane_owner_began(0, LONG_LIVED);
    run_in(LONG_LIVED, 1);
    for (uint64_t i = 0; i < 1000; i++)
        run_in_short_lived(FIRST_OTHER + i, KT_SECOND + i / 2 * KERNEL_NS);
    run_in(LONG_LIVED, 2 * KT_SECOND);

    const struct kt_profile *profile = snapshot();
    const struct kt_event *events = profile->events;
    ck_assert(profile->event_count == 1002 && events[0].lane == 0 && events[1001].lane == 0);
    for (size_t i = 1; i < 1001; i += 2)
        ck_assert(events[i].lane && events[i + 1].lane && events[i].lane != events[i + 1].lane);
    ck_assert(!note_of(profile, "lane-limit"));
}
END_TEST

START_TEST(more_living_owners_than_lanes_get_a_note_and_their_overlap_is_seen)
{
    setenv("KTRACE_TIMELINE", "2000", 1);
    for (uint64_t i = 1; i <= KT_MAX_LANES + 1; i++) {
        ck_assert(!note_of(snapshot(), "lane-limit"));
        kt_lane_owner_began(0, i);
        run_in(i, i * KERNEL_NS);
    }
    ck_assert(note_of(snapshot(), "lane-limit") && !note_of(snapshot(), "overlap"));
    run_in(KT_MAX_LANES + 2, (uint64_t)(KT_MAX_LANES + 1) * KERNEL_NS);
    ck_assert(note_of(snapshot(), "overlap"));
}
END_TEST

START_TEST(a_lane_that_is_still_busy_is_not_reused_in_silence)
{
    setenv("KTRACE_TIMELINE", "2000", 1);
    for (uint64_t i = 1; i <= KT_MAX_LANES + 1; i++)
        run_in_short_lived(i, KT_SECOND);
    ck_assert(note_of(snapshot(), "lane-limit"));
}
END_TEST

START_TEST(with_no_timeline_there_is_no_limit)
{
    for (uint64_t i = 1; i <= 1000; i++) {
        kt_lane_owner_began(0, i);
        run_in(i, i * KERNEL_NS);
    }
    ck_assert(!note_of(snapshot(), "overlap"));
    run_in(1001, UINT64_C(1000) * KERNEL_NS);
    ck_assert(note_of(snapshot(), "overlap") && !note_of(snapshot(), "lane-limit"));
}
END_TEST

int main(void)
{
    return run_tests(
        "lanes",
        (const TTest *[]){lanes_of_owners_that_ended_are_reused_and_a_living_one_keeps_its_own,
                          more_living_owners_than_lanes_get_a_note_and_their_overlap_is_seen,
                          a_lane_that_is_still_busy_is_not_reused_in_silence,
                          with_no_timeline_there_is_no_limit, NULL});
}
