#include "backend/cuda/failure/hang.h"

#include "backend/cuda/failure/fault.h"
#include "backend/cuda/failure/suspects.h"
#include "backend/cuda/streams/idle.h"

/* A context is overdue this long after its work should have ended, had each launch taken so many
 * times its usual time, one after the other. */
#define OVERDUE_NS (2 * KT_SECOND)
enum { SLOWEST_RUN = 2 };
/* Every driver call queues behind another thread's cuMemFree, which waits for the GPU. So a
 * question that goes unanswered for this long is an answer. */
#define UNANSWERED_NS (300 * KT_MILLISECOND)

static struct {
    uint64_t since_ns;   /* 0 when there is no hang. */
    uint64_t certain_ns; /* It counts from then on. */
    struct kt_suspects suspects;
} hang;

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* When the context last took or finished a launch; 0 unless it is overdue. */
static uint64_t overdue_since_ns(struct kt_cuda_context *context)
{
    uint64_t queued_ns = 0, progress_ns = 0, work_ns = 0;

    kt_suspects_narrow(context);
    for (struct kt_trail *trail = context->trails; trail; trail = trail->next) {
        uint64_t length = kt_trail_may_be_busy(trail) ? trail->length : 0;
        progress_ns = later(progress_ns, trail->progress_ns);
        for (uint64_t number = kt_trail_oldest(length); number < length; number++) {
            const struct kt_trail_entry *entry = kt_trail_at(trail, number);
            const struct kt_shape *shape = entry->shape;
            uint64_t entry_ns = entry->queued_ns;
            if (entry_ns > trail->finished_ns && entry_ns != KT_STILL_CALLING) {
                queued_ns = later(queued_ns, entry_ns);
                work_ns += shape ? kt_shape_expected_ns(shape) : 0;
            }
        }
    }
    uint64_t since_ns = later(queued_ns, progress_ns);
    return queued_ns && kt_now_ns() >= since_ns + SLOWEST_RUN * work_ns + OVERDUE_NS ? since_ns : 0;
}

/* Only the contexts that are stalled count. */
static void conclude(uint64_t certain_ns)
{
    if (!kt_suspects_lock())
        return;
    hang.since_ns = hang.suspects.count = hang.suspects.launches_left_out = 0;
    hang.certain_ns = certain_ns;
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next) {
        uint64_t since_ns = context->is_stalled ? overdue_since_ns(context) : 0;
        if (since_ns) {
            hang.since_ns = later(hang.since_ns, since_ns);
            kt_suspects_find(&hang.suspects, context);
        }
    }
    kt_suspects_unlock();
}

/* Launches that nobody waited for look the same whether they finished or not. */
static bool is_busy(struct kt_cuda_context *context)
{
    /* This is all that shows of a stream which only another thread can name. */
    uint64_t waiting_ns = context->waiting_since_ns;
    bool busy = waiting_ns && kt_now_ns() > waiting_ns + UNANSWERED_NS;

    if (pthread_mutex_trylock(&context->lifetime_lock) != 0)
        return busy;
    busy = context->handle && !kt_fault_probe(context) && (kt_context_is_busy(context) || busy);
    pthread_mutex_unlock(&context->lifetime_lock);
    return busy;
}

void kt_hang_watch(void)
{
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next) {
        bool was_stalled = context->is_stalled;
        context->is_stalled = overdue_since_ns(context) != 0;
        if (!context->is_stalled)
            continue;
        if (!was_stalled)
            conclude(kt_now_ns() + UNANSWERED_NS);
        context->is_stalled = is_busy(context);
    }
    conclude(0);
}

void kt_hang_describe(struct kt_failure *failure)
{
    if (!kt_suspects_lock())
        return;
    uint64_t since_ns = hang.since_ns, now_ns = kt_now_ns();
    /* A copy, since naming is slow. */
    struct kt_suspects suspects;
    bool is_hung = since_ns && now_ns >= hang.certain_ns;
    if (is_hung)
        suspects = hang.suspects;
    kt_suspects_unlock();

    if (is_hung) {
        failure->kind = KT_FAILURE_HANG;
        failure->stalled_ns = (double)(now_ns - since_ns);
        kt_suspects_describe(&suspects, failure);
    }
}

void kt_hang_forget(void)
{
    hang.since_ns = 0;
}
