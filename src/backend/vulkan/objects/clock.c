#include "backend/vulkan/objects/clock.h"

#include <math.h>

void kt_vk_clock_init(struct kt_vk_clock *clock, double period_ns, uint64_t mask)
{
    clock->period_ns = period_ns;
    clock->mask = mask;
    clock->stamp.ns = 1000;
    clock->block.ns = 10000;
}

void kt_vk_cost_add(struct kt_vk_cost *cost, double ns)
{
    float sorted[KT_VK_COST_SAMPLES] = {0};
    uint64_t count = cost->sample_count++;

    cost->samples[count++ % KT_VK_COST_SAMPLES] = (float)fmax(ns, 0);
    if (count > KT_VK_COST_SAMPLES)
        count = KT_VK_COST_SAMPLES;
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > cost->samples[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = cost->samples[i];
    }
    cost->ns = sorted[(count - 1) / 2];
}

/* Negative for a timestamp before the anchor. about_ns tells how often the GPU's timer wrapped. */
static double since_anchor_ns(const struct kt_vk_clock *clock, uint64_t ticks, uint64_t about_ns)
{
    uint64_t passed = (ticks - clock->anchor_ticks) & clock->mask;
    double ns = (double)(int64_t)passed * clock->period_ns;
    double wrap_ns = ((double)clock->mask + 1) * clock->period_ns;
    double host_ns = (double)(int64_t)(about_ns - clock->anchor_ns);
    return ns + wrap_ns * round((host_ns - ns) / wrap_ns);
}

/* Each run's bounds nudge the anchor, so it closes in on the truth and follows drift. */
uint64_t kt_vk_clock_place(struct kt_vk_clock *clock, uint64_t ticks, uint64_t earliest_ns,
                           uint64_t latest_ns)
{
    double ns = 0;
    if (clock->anchor_ns)
        ns = fmin((double)clock->anchor_ns + since_anchor_ns(clock, ticks, earliest_ns),
                  (double)latest_ns);
    clock->anchor_ticks = ticks;
    clock->anchor_ns = ns > (double)earliest_ns ? (uint64_t)llround(ns) : earliest_ns;
    return clock->anchor_ns;
}
