#include "core/live/activity/steps.h"

#include "core/live/activity/period.h"
#include "core/live/activity/step_names.h"
#include "core/live/rows.h"

/* Only so many steps can be found to be warm-up, since a program's steps may always differ. */
enum { MOST_WARM_UP_STEPS = 8 };
#define SLOWER_IN_WARM_UP 1.5

struct kt_window kt_step_window = {1, 1};

struct series {
    uint64_t id, count;
    uint32_t scope;
};

static struct {
    enum kt_step_source source;
    /* A rival is another series, counted since the marker last came. */
    struct series marker, rival;
    uint64_t ended; /* Steps, since the marker was chosen. */
    uint64_t window_began_ns, step_began_ns;
    bool has_new_kernel, last_was_warm_up;
} steps;

static void begin_steps(enum kt_step_source source, uint64_t wall_ns)
{
    steps.source = source;
    steps.ended = 0;
    steps.window_began_ns = steps.step_began_ns = wall_ns;
    steps.has_new_kernel = steps.last_was_warm_up = false;
    kt_step_window.first = ++kt_step_window.open;
}

/* The step that is ending is always measured, so that a run which stops here has one. */
static KT_APART void drop_warm_up(uint64_t wall_ns)
{
    double earlier_steps = (double)(kt_step_window.open - kt_step_window.first);
    double earlier_ns = (double)(int64_t)(steps.step_began_ns - steps.window_began_ns);
    double step_ns = (double)(int64_t)(wall_ns - steps.step_began_ns);

    if (steps.last_was_warm_up || earlier_ns > SLOWER_IN_WARM_UP * step_ns * earlier_steps) {
        kt_step_window.first = kt_step_window.open;
        steps.window_began_ns = steps.step_began_ns;
    }
    steps.last_was_warm_up = steps.has_new_kernel && steps.ended < MOST_WARM_UP_STEPS - 1;
    steps.has_new_kernel = false;
    steps.step_began_ns = wall_ns;
}

static void end_step(uint64_t wall_ns)
{
    if (steps.ended < MOST_WARM_UP_STEPS)
        drop_warm_up(wall_ns);
    steps.ended++;
    kt_step_window.open++;
}

/* Sources rank in the order of their enum. Within one, the series that comes more often wins, as
 * the real steps do over a few that warm up. */
static void mark(enum kt_step_source source, struct series series, uint64_t wall_ns)
{
    if (steps.source && source > steps.source)
        return;
    if (source == steps.source && series.id == steps.marker.id) {
        steps.marker.count++;
        steps.rival.count = 0;
        end_step(wall_ns);
        return;
    }
    series.count = 1;
    if (source == steps.source || source == KT_STEPS_SCOPE) {
        /* A number that stays the same, as in "batch 32", counts nothing. */
        bool is_stuck =
            source == KT_STEPS_SCOPE && series.scope == steps.rival.scope && steps.rival.count == 1;
        series.count += series.id == steps.rival.id && !is_stuck ? steps.rival.count : 0;
        steps.rival = series;
        if (series.count <= (source == steps.source ? steps.marker.count : 0) + 1)
            return;
    }
    steps.marker = series;
    steps.rival = (struct series){0};
    begin_steps(source, wall_ns);
}

static KT_RARE void meet(struct kt_kernel *kernel)
{
    kernel->is_known_to_steps = true;
    kernel->marks_steps = kt_step_is_chosen(kernel->key.symbol);
    steps.has_new_kernel = true;
    kt_period_saw_new_kernel();
}

static uint64_t hash_pair(uint64_t previous_launch, const struct kt_entry *calls)
{
    uint64_t sum = (uintptr_t)calls->shape->family + previous_launch * UINT64_C(0x9e3779b97f4a7c15);
    return (sum ^ sum >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

void kt_steps_prefetch(const struct kt_entry *previous, const struct kt_entry *calls)
{
    kt_period_prefetch(hash_pair((uintptr_t)previous->shape->family, calls));
}

static void follow_period(const struct kt_entry *calls, struct kt_journal_cursor *cursor,
                          uint64_t wall_ns)
{
    uint64_t pair = hash_pair(cursor->previous_launch, calls);

    cursor->previous_launch = (uintptr_t)calls->shape->family;
    enum kt_period_event event = kt_period_saw_launch(
        (struct kt_period_launch){pair, wall_ns, calls->flags & KT_ENTRY_WATCHED});
    if (event == KT_PERIOD_NEW_STEP)
        begin_steps(KT_STEPS_PERIOD, wall_ns);
    else if (event == KT_PERIOD_STEP)
        end_step(wall_ns);
}

void kt_steps_saw_calls(const struct kt_entry *calls, struct kt_journal_cursor *cursor,
                        uint64_t wall_ns)
{
    struct kt_shape *shape = calls->shape;

    if ((!steps.source || steps.source == KT_STEPS_PERIOD) && !(calls->flags & KT_ENTRY_IN_GRAPH))
        follow_period(calls, cursor, wall_ns);
    /* The kernel is in a cache line that most launches have no need of. */
    if (!shape->calls_in_steps.step) {
        if (!shape->kernel->is_known_to_steps)
            meet(shape->kernel);
        shape->marks_steps = shape->kernel->marks_steps;
    }
    for (uint32_t i = 0; shape->marks_steps && i < calls->calls; i++)
        mark(KT_STEPS_SETTING, (struct series){shape->kernel->fingerprint}, wall_ns);
}

void kt_steps_saw_wait(struct kt_journal_cursor *cursor)
{
    cursor->previous_launch = 1;
    kt_period_saw_wait();
}

void kt_steps_saw_mark(const struct kt_entry *frame_or_scope, uint64_t wall_ns)
{
    if (frame_or_scope->kind == KT_ENTRY_FRAME)
        mark(KT_STEPS_FRAME, (struct series){0}, wall_ns);
    else
        mark(frame_or_scope->flags & KT_ENTRY_CHOSEN ? KT_STEPS_SETTING : KT_STEPS_SCOPE,
             (struct series){frame_or_scope->series, .scope = frame_or_scope->scope}, wall_ns);
}

struct kt_step_marks kt_steps_marks(void)
{
    uint64_t count = steps.source == KT_STEPS_PERIOD ? kt_period_count() : steps.marker.count;
    return (struct kt_step_marks){count ? steps.source : KT_STEPS_NONE, count, steps.marker.scope};
}

void kt_steps_reset(void)
{
    begin_steps(KT_STEPS_NONE, 0);
    steps.marker = steps.rival = (struct series){0};
    kt_period_reset();
}
