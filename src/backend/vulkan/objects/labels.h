/* The debug labels that are open on a queue. They nest in the order in which they are executed,
 * whichever command buffer holds them. */
#pragma once

#include "backend/vulkan/naming/passes.h"
#include "backend/vulkan/objects/device.h"
#include "core/model/bounds.h"

/* One more than a scope keeps, so that core sees that the name was too long. */
enum { KT_VK_LABEL_BYTES = KT_MAX_SCOPE_NAME_BYTES + 1 };

/* An end closes the latest label of its own kind. */
enum kt_vk_label_kind { KT_VK_BUFFER_LABEL, KT_VK_QUEUE_LABEL };

struct kt_vk_labels;

/* Any thread. The caller has the queue's labels to itself until it unlocks them. NULL with no
 * memory, which the other functions accept. */
struct kt_vk_labels *kt_vk_labels_lock(struct kt_vk_device *device, VkQueue queue);
void kt_vk_labels_unlock(struct kt_vk_labels *labels);

void kt_vk_labels_push(struct kt_vk_labels *labels, enum kt_vk_label_kind kind, const char *name);
void kt_vk_labels_pop(struct kt_vk_labels *labels, enum kt_vk_label_kind kind);

/* The scope that the open labels, less the `skipped` innermost, make under `root`. A label counts
 * as entered when the first command is counted in it, so those that hold only draws make none. */
uint32_t kt_vk_labels_scope(struct kt_vk_labels *labels, uint32_t root, uint32_t skipped);

/* The innermost label, for a pass that runs now. Its text is valid until the labels change. */
struct kt_pass_label kt_vk_labels_for_pass(struct kt_vk_labels *labels);

/* For vkQueueBeginDebugUtilsLabelEXT and vkQueueEndDebugUtilsLabelEXT. */
void kt_vk_queue_label_begin(struct kt_vk_device *device, VkQueue queue, const char *name);
void kt_vk_queue_label_end(struct kt_vk_device *device, VkQueue queue);
