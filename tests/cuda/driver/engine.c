/* Runs each operation once those before it have run. */
#include "driver/operation.h"

static struct {
    _Alignas(64) struct operation *ready, *held;
    size_t watched;
} engine;

static void push(struct operation **list, struct operation *operation)
{
    operation->next = *list;
    *list = operation;
}

static void run(struct operation *operation)
{
    CUcontext context = operation->context;
    operation->end_ns = operation->start_ns + effect_finish(operation);
    operation->ran = true;
    engine.watched -= effect_is_seen_by_host(&operation->work);
    context->unrun--;
    context->last_end_ns = later(context->last_end_ns, operation->end_ns);

    for (size_t i = 0; i < operation->followers.count; i++) {
        struct operation *follower = operation->followers.items[i];
        follower->start_ns = later(follower->start_ns, operation->end_ns);
        if (--follower->awaited == 0)
            push(&engine.ready, follower);
    }
    free(operation->followers.items);
    operation->followers.items = NULL;
    operation_release(operation);
}

static void begin(struct operation *operation)
{
    /* A gate keeps its state in the lowest two bits of its time. */
    operation->start_ns = (operation->start_ns + operation->work.latency_ns + 3) / 4 * 4;
    effect_begin(operation);
    if (effect_is_held(operation)) {
        push(&engine.held, operation);
        clock_wake_device();
    } else {
        run(operation);
    }
}

static bool free_one(void)
{
    for (struct operation **link = &engine.held; *link; link = &(*link)->next) {
        struct operation *operation = *link;
        if (!operation->gave_up && effect_is_held(operation))
            continue;
        *link = operation->next;
        if (operation->start_ns < engine_now_ns())
            operation->start_ns = (engine_now_ns() + gate_release_ns(operation) + 3) / 4 * 4;
        run(operation);
        return true;
    }
    return false;
}

void engine_advance(void)
{
    do {
        while (engine.ready) {
            struct operation *operation = engine.ready;
            engine.ready = operation->next;
            begin(operation);
        }
    } while (free_one());
    stamps_publish(engine_now_ns());
}

struct operation *engine_held(void)
{
    return engine.held;
}

void engine_give_up(struct operation *operation, uint64_t when_ns)
{
    operation->gave_up = true;
    operation->start_ns = when_ns;
    engine_advance();
}

bool engine_is_watched(void)
{
    return engine.watched;
}

struct operation *operation_new(CUcontext context, const struct work *work)
{
    struct operation *operation = zeroed(sizeof *operation);
    /* The second reference is the engine's, until it has run. */
    *operation =
        (struct operation){*work, context, thread.obstacle, 2, 1, .start_ns = engine_now_ns()};
    context->unrun++;
    engine.watched += effect_is_seen_by_host(work);
    return operation;
}

void operation_follow(struct operation *operation, struct operation *earlier)
{
    if (earlier && earlier->ran) {
        operation->start_ns = later(operation->start_ns, earlier->end_ns);
    } else if (earlier) {
        APPEND(earlier->followers, operation);
        operation->awaited++;
    }
}

void operation_submit(struct operation *operation)
{
    if (operation->work.step != STEP_NOTHING)
        clock_note_submission();
    if (--operation->awaited == 0)
        push(&engine.ready, operation);
    engine_advance();
}

void operation_release(struct operation *operation)
{
    if (operation && --operation->references == 0)
        free(operation);
}

void operation_keep(struct operation **slot, struct operation *operation)
{
    if (operation)
        operation->references++;
    operation_release(*slot);
    *slot = operation;
}

uint64_t operation_start_ns(const struct operation *operation)
{
    return operation->start_ns;
}

bool operation_is_over(const struct operation *operation)
{
    return !operation || (operation->ran && operation->end_ns <= engine_now_ns());
}
