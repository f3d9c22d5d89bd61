/* What a command buffer holds, as ktrace sees it: the steps to count at each submit, and the
 * timestamps to read after it. One thread fills a recording; after that any may read it. It is
 * counted, since the buffer may be reset as soon as the GPU is done, even before submit returns. */
#pragma once

#include "backend/vulkan/objects/blocks.h"
#include "core/model/profile.h"

enum kt_vk_step_kind {
    KT_VK_DISPATCH,
    KT_VK_MEMBER, /* A dispatch that belongs to the next group. */
    KT_VK_GROUP,
    KT_VK_LABEL_BEGIN,
    KT_VK_LABEL_END,
};

/* In place of a timing's index: not drawn for timing; drawn, but it could not be done. */
#define KT_VK_UNTIMED UINT32_MAX
#define KT_VK_LOST (UINT32_MAX - 1)

struct kt_vk_step {
    struct kt_shape *shape;
    struct kt_vk_pipeline *unrun; /* A reference, if the pipeline had never run when recorded. */
    struct kt_site site;
    uint32_t timing;
    uint32_t data; /* Where a label's name, or the work that the site declares, starts in `data`. */
    uint16_t kind;
    uint16_t inner_labels; /* Of the open labels, how many cover only part of this group. */
};

enum kt_vk_timing_kind { KT_VK_TIMES_STEP, KT_VK_TIMES_NOTHING, KT_VK_TIMES_BLOCK };

/* The time from one timestamp to the next. */
struct kt_vk_timing {
    enum kt_vk_timing_kind kind;
    uint32_t stamp; /* Its span's index times KT_VK_BLOCK_STAMPS, plus its place in the block. */
    float weight, record_ns;
    float overlap_cost;         /* The part of its duration that running alone adds to the run. */
    struct kt_sampler *sampler; /* The one that drew it, if that is not its shape's. */
};

/* The part of a block that is in use. */
struct kt_vk_span {
    struct kt_vk_block *block;
    uint32_t room, used, copied; /* Queries reset, written, and copied to the slots. */
};

/* Things that the report must mention if the recording runs. */
enum kt_vk_remark {
    KT_VK_OTHER_WORK,
    KT_VK_CONDITIONAL,
    KT_VK_NO_TIMESTAMPS,
    KT_VK_PROTECTED,
    KT_VK_DEVICE_GROUP,
    KT_VK_PERFORMANCE_QUERIES,
    KT_VK_SHARED_QUEUES,
    KT_VK_OLD_VALIDATION,
    KT_VK_UNREADABLE_SECONDARY,
    KT_VK_REMARK_COUNT,
};

struct kt_vk_recording {
    atomic_uint references;
    struct kt_vk_device *device;
    uint32_t family;
    bool one_time, simultaneous;
    bool suspends, ends_suspended; /* A render pass, after which no command may be added. */
    bool has_labels;
    uint32_t remarks; /* A bit for each. */
    uint32_t dispatches, overlaps_lost, unrun_steps;
    KT_VK_ARRAY(struct kt_vk_step) steps;
    KT_VK_ARRAY(struct kt_vk_timing) timings;
    KT_VK_ARRAY(struct kt_vk_span) spans;
    KT_VK_ARRAY(char) data;

    atomic_bool has_run;
    _Atomic(struct kt_vk_run *) run; /* The one that its own slots are armed for; see runs.c. */
};

/* Gives up a reference, and returns an empty recording in its place. Either may be NULL. */
struct kt_vk_recording *kt_vk_recording_renew(struct kt_vk_recording *recording,
                                              struct kt_vk_device *device);
void kt_vk_recording_release(struct kt_vk_recording *recording);

/* Appends to `data`. False with no memory. */
bool kt_vk_recording_store(struct kt_vk_recording *recording, const void *data, size_t bytes);

/* Appends a secondary buffer's steps. Its timings start at that index, or are KT_VK_LOST. */
void kt_vk_recording_append(struct kt_vk_recording *recording,
                            const struct kt_vk_recording *secondary, uint32_t first_timing);

/* Raises the notes for one run. */
void kt_vk_recording_remark(const struct kt_vk_recording *recording);
