#include "core/live/frames.h"

#include "core/live/counter.h"
#include "core/model/notes.h"

#include <math.h>

/* A reading that comes more frames late than this leaves its frame with the expected time. */
enum { OPEN_FRAMES = 1024 };
/* Keeps a frame of many absurd readings within a 64-bit count. */
#define LONGEST_FRAME_NS 0x1p62

_Atomic uint32_t kt_current_frame;
static uint32_t oldest_open;
static double open_ns[OPEN_FRAMES];
/* Of those, the time in calls that may have compiled a shader; and that time over all frames. */
static double first_calls_ns[OPEN_FRAMES], all_first_calls_ns;
static uint64_t expected_before_ns;
static struct kt_stats closed;

static bool add_frame(struct kt_stats *stats, uint32_t frame, double compiling_share)
{
    double ns =
        open_ns[frame % OPEN_FRAMES] - compiling_share * first_calls_ns[frame % OPEN_FRAMES];
    ns = round(fmin(fmax(ns, 0), LONGEST_FRAME_NS));
    stats->calls++;
    stats->total_ns += ns;
    return kt_stats_add_reading(stats, (uint64_t)ns, 1);
}

void kt_frames_end(void)
{
    uint64_t expected_ns = kt_counter_read(&kt_expected_ns_counter);
    open_ns[kt_current_frame % OPEN_FRAMES] += (double)(expected_ns - expected_before_ns);
    expected_before_ns = expected_ns;

    uint32_t next = kt_current_frame + 1;
    /* Only a snapshot knows how much of a first call was compiling. Usually it is nearly all. */
    if (next - oldest_open == OPEN_FRAMES && !add_frame(&closed, oldest_open++, 1))
        kt_note_no_memory();
    open_ns[next % OPEN_FRAMES] = first_calls_ns[next % OPEN_FRAMES] = 0;
    kt_current_frame = next;
}

void kt_frames_correct(uint32_t frame, double difference_ns)
{
    if (frame - oldest_open <= kt_current_frame - oldest_open)
        open_ns[frame % OPEN_FRAMES] += difference_ns;
}

void kt_frames_add_first_call(uint32_t frame, double ns)
{
    all_first_calls_ns += ns;
    if (frame - oldest_open <= kt_current_frame - oldest_open)
        first_calls_ns[frame % OPEN_FRAMES] += ns;
}

bool kt_frames_snapshot(struct kt_profile *profile)
{
    double share = fmin(kt_profile_compile_ns(profile) / fmax(all_first_calls_ns, 1), 1);
    bool copied = kt_stats_merge(&profile->frames, &closed);
    for (uint32_t frame = oldest_open; copied && frame != kt_current_frame; frame++)
        copied = add_frame(&profile->frames, frame, share);
    return copied;
}

void kt_frames_reset(void)
{
    kt_stats_clear(&closed);
    oldest_open = kt_current_frame;
    open_ns[kt_current_frame % OPEN_FRAMES] = first_calls_ns[kt_current_frame % OPEN_FRAMES] = 0;
    all_first_calls_ns = 0;
    expected_before_ns = 0;
}
