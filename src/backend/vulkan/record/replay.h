/* Counts a recording's commands for one run of it, and ties its timestamps to the calls. */
#pragma once

#include "backend/vulkan/objects/labels.h"
#include "backend/vulkan/resolve/run.h"

/* A pass that was counted at its first part, and goes on in a later one, or in a later buffer. */
struct kt_vk_suspended_pass {
    struct kt_vk_timed_call call;      /* Its cell is NULL when no pass is suspended. */
    struct kt_vk_recording *recording; /* That of its first part, which the submit holds. */
    uint32_t timing;
};

struct kt_vk_replay {
    struct kt_vk_recording *recording;
    struct kt_vk_run *run;       /* NULL when nothing in it will be read. */
    struct kt_vk_labels *labels; /* Locked. May be NULL. */
    struct kt_vk_suspended_pass *suspended;
    bool counting;   /* Labels and first runs are followed during a pause too. */
    uint32_t origin; /* Of the submit, if it is timed. */
};

void kt_vk_replay(const struct kt_vk_replay *replay);
