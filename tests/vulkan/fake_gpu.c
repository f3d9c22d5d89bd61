#include "fake_layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAMP_NS = 700, NS_BEFORE_WRAP = 50000, MAX_LISTS = 64, MAX_COMMANDS = 4096 };

static struct list {
    VkCommandBuffer owner;
    size_t count;
    struct fake_command commands[MAX_COMMANDS];
} lists[MAX_LISTS];

static struct {
    enum { UNDEFINED, RESET, WRITTEN } state;
    uint64_t ticks;
} queries[8192];

static uint64_t now_ns;
static unsigned long stamps;

static void require(bool condition, const char *rule)
{
    if (!condition) {
        fprintf(stderr, "fake layer: %s\n", rule);
        abort();
    }
}

static struct list *list_of(VkCommandBuffer commands)
{
    struct list *list = lists;
    while (list->owner && list->owner != commands)
        require(++list < lists + MAX_LISTS, "too many command buffers");
    list->owner = commands;
    return list;
}

void fake_gpu_begin(VkCommandBuffer commands)
{
    list_of(commands)->count = 0;
}

void fake_gpu_record(VkCommandBuffer commands, struct fake_command command)
{
    struct list *list = list_of(commands);
    require(list->count < MAX_COMMANDS, "too many commands");
    list->commands[list->count++] = command;
}

static void write_stamp(uint32_t query)
{
    unsigned long bits = fake_setting("FAKE_BITS"), period = fake_setting("FAKE_PERIOD");

    require(queries[query].state == RESET, "a query must be reset before it is written");
    now_ns += STAMP_NS;
    if (++stamps == fake_setting("FAKE_BACKWARDS"))
        now_ns /= 2;
    uint64_t ticks = now_ns / (period ? period : 1);
    if (bits)
        ticks = (ticks - NS_BEFORE_WRAP / (period ? period : 1)) & ((UINT64_C(1) << bits) - 1);
    queries[query].state = WRITTEN;
    queries[query].ticks = ticks;
}

static void execute(const struct fake_command *command)
{
    static bool suspended;

    require(!suspended || command->operation == FAKE_RESUME || command->operation == FAKE_EXECUTE,
            "nothing may come between the parts of a suspended pass");
    switch (command->operation) {
    case FAKE_SUSPEND:
    case FAKE_RESUME:
        suspended = command->operation == FAKE_SUSPEND;
        break;
    case FAKE_WORK:
        now_ns += command->amount;
        break;
    case FAKE_RESET:
        for (uint64_t i = 0; i < command->amount; i++)
            queries[command->query + i].state = RESET;
        now_ns += 4000;
        break;
    case FAKE_STAMP:
        write_stamp(command->query);
        break;
    case FAKE_COPY_RESULTS:
        for (uint64_t i = 0; i < command->amount; i++) {
            require(queries[command->query + i].state == WRITTEN, "this copy would wait for ever");
            ((uint64_t *)command->target)[i] = queries[command->query + i].ticks;
        }
        now_ns += 5000;
        break;
    case FAKE_COPY_BUFFER:
        memcpy(command->target, command->source, command->amount);
        break;
    case FAKE_EXECUTE:
        fake_gpu_run(command->target);
        break;
    }
}

void fake_gpu_run(VkCommandBuffer commands)
{
    const struct list *list = list_of(commands);
    for (size_t i = 0; i < list->count; i++)
        execute(&list->commands[i]);
}

unsigned long fake_gpu_stamps(void)
{
    return stamps;
}
