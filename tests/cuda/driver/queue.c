/* Hardware queues. A queue issues its commands in order, so one that must wait there holds up the
 * later commands of every stream that shares it. */
#include "driver/stream.h"

#include <string.h>

enum { QUEUE_DEPTH = 1021 };

struct queue *queue_of(CUcontext context, size_t number)
{
    return &context->queues[number % settings.queues];
}

void queue_hold(struct queue *queue, struct operation *until)
{
    operation_follow(until, queue->barrier);
    operation_keep(&queue->barrier, until);
}

void queue_add(struct queue *queue, struct operation *command)
{
    APPEND(queue->commands, NULL);
    operation_keep(&queue->commands.items[queue->commands.count - 1], command);
}

static void retire(struct queue *queue)
{
    struct operation **commands = queue->commands.items;
    while (queue->retired < queue->commands.count && operation_is_over(commands[queue->retired]))
        operation_release(commands[queue->retired++]);
    if (queue->retired >= QUEUE_DEPTH) {
        queue->commands.count -= queue->retired;
        memmove(commands, commands + queue->retired,
                queue->commands.count * sizeof(struct operation *));
        queue->retired = 0;
    }
}

void queue_wait_for_room(struct queue *queue)
{
    for (retire(queue); queue->commands.count - queue->retired >= QUEUE_DEPTH; retire(queue))
        operation_wait(queue->commands.items[queue->retired]);
}

void queues_end(CUcontext context)
{
    for (struct queue *queue = context->queues; queue < context->queues + MAX_QUEUES; queue++) {
        retire(queue);
        operation_release(queue->barrier);
        free(queue->commands.items);
        *queue = (struct queue){0};
    }
    context->streams_made = 0;
}
