/* What a command buffer holds, as ktrace sees it: the commands to count at each submit, and the
 * timestamps to read after it. One thread fills a recording; after that any may read it. It is
 * reference-counted: the buffer may be reset once the GPU is done, even before submit returns. */
#pragma once

#include "backend/vulkan/objects/blocks.h"
#include "backend/vulkan/objects/pipelines.h"
#include "core/model/profile.h"

enum kt_vk_command_kind {
    KT_VK_DISPATCH,
    KT_VK_GROUP,
    KT_VK_OPERATION, /* A copy, a fill or rays. Its data is its bytes. */
    KT_VK_PASS,      /* Its data is a kt_vk_pass_part, and it gets its shape as it runs. */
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
    uint32_t data; /* Offset in `data` of a label's name, of declared work, or as its kind says. */
    uint8_t kind;
    bool is_grouped;       /* It is timed as part of a group. */
    uint16_t inner_labels; /* Of the open labels, how many cover only part of this group. */
};

/* A render pass, or what of one lies between its suspensions. */
struct kt_vk_pass_part {
    const struct kt_pass_description *description; /* May be NULL. */
    uint32_t size[3], draws;
    bool suspends, resumes;
};

enum kt_vk_timing_kind {
    KT_VK_TIMES_COMMAND,
    KT_VK_TIMES_NOTHING,
    KT_VK_TIMES_BLOCK,
    /* One timestamp each, at the two ends of a pass that is suspended in between. */
    KT_VK_TIMES_START,
    KT_VK_TIMES_END,
};

/* The time from one timestamp to the next. */
struct kt_vk_timing {
    enum kt_vk_timing_kind kind;
    uint32_t stamp; /* Its range's index times KT_VK_BLOCK_STAMPS, plus its place in the block. */
    float weight, record_ns;
    float overlap_cost;         /* The part of its duration that running alone adds to the run. */
    struct kt_sampler *sampler; /* Set only if its shape's sampler did not choose it. */
};

static inline uint32_t kt_vk_timing_end(const struct kt_vk_timing *timing)
{
    return timing->stamp + (timing->kind < KT_VK_TIMES_START);
}

/* The part of a block that is in use. */
struct kt_vk_query_range {
    struct kt_vk_block *block;
    uint32_t room, used, copied; /* Queries reset, written, and copied to the slots. */
};

/* Notes that the report gets if the recording runs. */
enum kt_vk_note {
    KT_VK_CONDITIONAL,
    KT_VK_NO_TIMESTAMPS,
    KT_VK_TRANSFER_QUEUE,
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
    /* No command may come between a pass's suspension and its resumption. */
    bool has_split_passes, ends_suspended;
    bool has_labels;
    bool has_work;     /* It holds more than state and labels. */
    bool may_be_whole; /* It is of the kind that is sampled for timing whole. */
    /* Above 0 if its first and last timestamps are around all its work: that reading's weight. */
    float whole_weight;
    uint32_t notes; /* A bit for each kt_vk_note. */
    uint32_t launches, overlaps_lost, cold_commands;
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

/* Marks the command as a warm-up if it is the first to run the pipeline, which may be NULL. */
static inline void kt_vk_recording_watch_first_run(struct kt_vk_recording *recording,
                                                   struct kt_vk_command *command,
                                                   struct kt_vk_pipeline *pipeline)
{
    if (pipeline && !pipeline->has_run) {
        pipeline->references++;
        command->cold_pipeline = pipeline;
        recording->cold_commands++;
    }
}

/* The recording must have one. */
static inline uint32_t kt_vk_recording_last_stamp(const struct kt_vk_recording *recording)
{
    uint32_t last = recording->ranges.count - 1;
    return last * KT_VK_BLOCK_STAMPS + recording->ranges.items[last].used - 1;
}

/* Appends to `data`. False with no memory. */
bool kt_vk_recording_store(struct kt_vk_recording *recording, const void *data, size_t bytes);

/* Appends a secondary buffer's commands. first_timing may be KT_VK_LOST. */
void kt_vk_recording_append(struct kt_vk_recording *recording,
                            const struct kt_vk_recording *secondary, uint32_t first_timing);

/* Raises the notes for one run. */
void kt_vk_recording_raise_notes(const struct kt_vk_recording *recording);

/* A run of a simultaneous-use buffer could not be timed. */
void kt_vk_note_simultaneous(void);
