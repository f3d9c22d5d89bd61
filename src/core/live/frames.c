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
static uint64_t expected_before_ns;
static struct kt_stats closed;

static bool add_frame(struct kt_stats *stats, uint32_t frame)
{
    double ns = round(fmin(fmax(open_ns[frame % OPEN_FRAMES], 0), LONGEST_FRAME_NS));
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
    if (next - oldest_open == OPEN_FRAMES && !add_frame(&closed, oldest_open++))
        kt_note_no_memory();
    open_ns[next % OPEN_FRAMES] = 0;
    kt_current_frame = next;
}

void kt_frames_correct(uint32_t frame, double difference_ns)
{
    if (frame - oldest_open <= kt_current_frame - oldest_open)
        open_ns[frame % OPEN_FRAMES] += difference_ns;
}

bool kt_frames_snapshot(struct kt_profile *profile)
{
    bool copied = kt_stats_merge(&profile->frames, &closed);
    for (uint32_t frame = oldest_open; copied && frame != kt_current_frame; frame++)
        copied = add_frame(&profile->frames, frame);
    return copied;
}

void kt_frames_reset(void)
{
    kt_stats_clear(&closed);
    oldest_open = kt_current_frame;
    open_ns[kt_current_frame % OPEN_FRAMES] = 0;
    expected_before_ns = 0;
}
