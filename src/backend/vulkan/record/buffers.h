/* Follows command pools and their buffers. Vulkan lets one thread at a time use a pool and its
 * buffers, and the same holds here. A NULL buffer is one that ktrace had no memory to follow. */
#pragma once

#include "backend/vulkan/objects/recording.h"
#include "backend/vulkan/objects/targets.h"

/* The dispatches since the program's last barrier, with KTRACE_VK_OVERLAP=keep. */
struct kt_vk_group {
    uint32_t first_command, last_command, timing;
    struct kt_dims first_dims, dims;
    struct kt_site site;
    /* The label depth since the first member: now, at its least, and both at the last member. */
    int depth, least_depth, last_depth, last_least_depth;
};

/* Draws in a row with one pipeline or shader object. The longest run gives a pass its main one. */
struct kt_vk_draw_run {
    uint64_t pipeline;
    uint32_t draws;
};

/* The draws of the open pass, or of a secondary buffer that runs inside one. */
struct kt_vk_drawing {
    uint32_t draws, draws_at_bind;
    uint64_t bound;
    struct kt_vk_draw_run longest; /* Of those before the last bind. */
};

/* The labels inside the open pass. */
struct kt_vk_pass_labels {
    int depth;
    bool opened_first, first_closed; /* One opened ahead of all else in the pass; it has closed. */
    uint32_t draws_in_first;
};

struct kt_vk_open_pass {
    bool is_open;
    uint32_t command;
    struct kt_vk_pass_part part;
    struct kt_vk_pass_labels labels;
    /* Of a pass that has been suspended. */
    enum { KT_VK_START_ELSEWHERE, KT_VK_START_TIMED, KT_VK_START_UNTIMED } start;
    struct kt_vk_target target;
};

/* The state of a command buffer at the command being recorded. */
struct kt_vk_cursor {
    struct kt_vk_drawing drawing;
    uint64_t compute;   /* The pipeline or shader object that is bound. */
    uint32_t obstacles; /* Bits of kt_vk_note that forbid timestamps here. */
    bool at_stamp;      /* No work has been recorded since ktrace's last timestamp. */
    /* What could still run beside a dispatch recorded now. */
    bool dispatch_running, other_work_running;
    bool in_timed_operation;
    bool timed_last;                  /* The last dispatch was timed. */
    VkPipelineStageFlags2 after_last; /* The stages that wait for the last dispatch. */
    float overlap_cost;               /* Of the last dispatch, were it to lose its overlap. */
    uint64_t call_began_ns;
    uint64_t history; /* Of this buffer's dispatches and passes. */
    struct kt_vk_group group;
    VkShaderEXT fragment_shader, geometry_shader; /* The second is a vertex or mesh shader. */
    VkPipeline ray_pipeline;
};

/* A dispatch that the pool's buffers have recorded before, after the same ones. It saves five
 * look-ups, each in memory that the program has evicted since. */
struct kt_vk_known_dispatch {
    uint64_t pipeline, history;
    uint32_t grid[3], pipeline_changes;
    struct kt_shape *shape; /* NULL in a free entry. */
    float overlap_cost;
    uint8_t in_history; /* What it adds to the history. */
};

struct kt_vk_pool {
    struct kt_vk_buffer *buffers;
    uint32_t family;
    bool is_protected;
    struct kt_vk_known_dispatch known_dispatches[256];
};

struct kt_vk_buffer {
    struct kt_vk_device *device;
    VkCommandBuffer handle;
    struct kt_vk_recording *recording; /* NULL before the first begin, or with no memory. */
    struct kt_vk_cursor cursor;
    KT_VK_ARRAY(struct kt_kernel *) members; /* Of the open group. */
    bool secondary;
    struct kt_vk_pool *pool;
    struct kt_vk_buffer *next, **link;
    struct kt_vk_open_pass pass;
};

static inline bool kt_vk_is_followed(const struct kt_vk_buffer *buffer)
{
    return buffer && buffer->recording;
}

/* A thread records many commands in a row into one buffer, so it remembers its last lookup. That
 * holds until any buffer is freed, whose handle may come back. */
struct kt_vk_last_lookup {
    VkCommandBuffer handle;
    struct kt_vk_buffer *buffer;
    uint64_t frees;
};
extern KT_THREAD_LOCAL struct kt_vk_last_lookup kt_vk_last_lookup;
extern _Atomic uint64_t kt_vk_buffer_frees;

struct kt_vk_buffer *kt_vk_buffer_look_up(VkCommandBuffer handle);

/* NULL unless it is the buffer that this thread looked up last. */
static inline struct kt_vk_buffer *kt_vk_buffer_if_last(VkCommandBuffer handle)
{
    return kt_vk_last_lookup.handle == handle && kt_vk_last_lookup.frees == kt_vk_buffer_frees
               ? kt_vk_last_lookup.buffer
               : NULL;
}

static inline struct kt_vk_buffer *kt_vk_buffer_of(VkCommandBuffer handle)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_if_last(handle);
    return buffer ? buffer : kt_vk_buffer_look_up(handle);
}

/* The functions to forward a command to. */
static inline const struct kt_vk_calls *kt_vk_next(const struct kt_vk_buffer *buffer,
                                                   VkCommandBuffer handle)
{
    return buffer ? &buffer->device->next : &kt_vk_device_of(handle)->next;
}

void kt_vk_pool_add(struct kt_vk_device *device, VkCommandPool handle,
                    const VkCommandPoolCreateInfo *info);
void kt_vk_pool_reset(struct kt_vk_device *device, VkCommandPool handle);
void kt_vk_pool_forget(struct kt_vk_device *device, VkCommandPool handle);

void kt_vk_buffers_add(struct kt_vk_device *device, const VkCommandBufferAllocateInfo *info,
                       const VkCommandBuffer *handles);
void kt_vk_buffer_begin(struct kt_vk_buffer *buffer, VkCommandBufferUsageFlags usage);
void kt_vk_buffer_reset(struct kt_vk_buffer *buffer);
void kt_vk_buffer_forget(struct kt_vk_buffer *buffer);

void kt_vk_buffers_close(struct kt_vk_device *device);
