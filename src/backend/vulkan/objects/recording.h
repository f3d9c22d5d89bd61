/* What a command buffer holds, as ktrace sees it: the commands to count at each submit, and the
 * timestamps to read after it. One thread fills a recording; after that any may read it. It is
 * reference-counted: the buffer may be reset once the GPU is done, even before submit returns. */
#pragma once

#include "backend/vulkan/objects/blocks.h"
#include "core/model/profile.h"

enum kt_vk_command_kind {
    KT_VK_DISPATCH,
    KT_VK_MEMBER, /* A dispatch that belongs to the next group. */
    KT_VK_GROUP,
    KT_VK_LABEL_BEGIN,
    KT_VK_LABEL_END,
};

/* In place of a timing's index: not sampled; sampled, but no timestamps could be added. */
#define KT_VK_UNTIMED UINT32_MAX
#define KT_VK_LOST (UINT32_MAX - 1)

struct kt_vk_command {
    struct kt_shape *shape;
    struct kt_vk_pipeline *cold_pipeline; /* A reference, if it had not yet run when recorded. */
    struct kt_site site;
    uint32_t timing;
    uint32_t data; /* Offset in `data` of a label's name, or of the site's declared work. */
    uint16_t kind;
    uint16_t inner_labels; /* Of the open labels, how many cover only part of this group. */
};

enum kt_vk_timing_kind { KT_VK_TIMES_COMMAND, KT_VK_TIMES_NOTHING, KT_VK_TIMES_BLOCK };

/* The time from one timestamp to the next. */
struct kt_vk_timing {
    enum kt_vk_timing_kind kind;
    uint32_t stamp; /* Its range's index times KT_VK_BLOCK_STAMPS, plus its place in the block. */
    float weight, record_ns;
    float overlap_cost;         /* The part of its duration that running alone adds to the run. */
    struct kt_sampler *sampler; /* Set only if its shape's sampler did not choose it. */
};

/* The part of a block that is in use. */
struct kt_vk_query_range {
    struct kt_vk_block *block;
    uint32_t room, used, copied; /* Queries reset, written, and copied to the slots. */
};

/* Notes that the report gets if the recording runs. */
enum kt_vk_note {
    KT_VK_OTHER_WORK,
    KT_VK_CONDITIONAL,
    KT_VK_NO_TIMESTAMPS,
    KT_VK_PROTECTED,
    KT_VK_DEVICE_GROUP,
    KT_VK_PERFORMANCE_QUERIES,
    KT_VK_SHARED_QUEUES,
    KT_VK_OLD_VALIDATION,
    KT_VK_UNREADABLE_SECONDARY,
    KT_VK_NOTE_COUNT,
};

struct kt_vk_recording {
    atomic_uint references;
    struct kt_vk_device *device;
    uint32_t family;
    bool one_time, simultaneous;
    bool suspends, ends_suspended; /* No command may follow a suspended render pass. */
    bool has_labels;
    uint32_t notes; /* A bit for each kt_vk_note. */
    uint32_t dispatches, overlaps_lost, cold_commands;
    KT_VK_ARRAY(struct kt_vk_command) commands;
    KT_VK_ARRAY(struct kt_vk_timing) timings;
    KT_VK_ARRAY(struct kt_vk_query_range) ranges;
    KT_VK_ARRAY(char) data;

    atomic_bool has_run;
    _Atomic(struct kt_vk_run *) run; /* The run that will write its slots; see pending.c. */
};

/* Gives up a reference, and returns an empty recording in its place. Either may be NULL. */
struct kt_vk_recording *kt_vk_recording_renew(struct kt_vk_recording *recording,
                                              struct kt_vk_device *device);
void kt_vk_recording_release(struct kt_vk_recording *recording);

/* Appends to `data`. False with no memory. */
bool kt_vk_recording_store(struct kt_vk_recording *recording, const void *data, size_t bytes);

/* Appends a secondary buffer's commands. first_timing may be KT_VK_LOST. */
void kt_vk_recording_append(struct kt_vk_recording *recording,
                            const struct kt_vk_recording *secondary, uint32_t first_timing);

/* Raises the notes for one run. */
void kt_vk_recording_raise_notes(const struct kt_vk_recording *recording);
