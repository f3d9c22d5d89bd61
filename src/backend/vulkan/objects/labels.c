#include "backend/vulkan/objects/labels.h"

#include "core/live/scopes.h"
#include "core/model/notes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct label {
    enum kt_vk_label_kind kind;
    uint32_t scope; /* The scope that this label last resolved to. */
    bool has_pass;  /* One has run with this as its innermost label. */
    char name[KT_VK_LABEL_BYTES + 1];
};

struct kt_vk_labels {
    pthread_mutex_t lock; /* A program may ask for queues that it need not synchronize. */
    uint32_t depth;
    uint64_t too_deep[2];    /* Open labels of each kind that did not fit. */
    uint32_t root, resolved; /* The first `resolved` labels know their scope under `root`. */
    /* One more than core keeps, so that it notes the excess. */
    struct label open[KT_MAX_SCOPE_DEPTH + 1];
};

struct kt_vk_labels *kt_vk_labels_lock(struct kt_vk_device *device, VkQueue queue)
{
    struct kt_vk_labels *labels = kt_map_get(&device->queues, KT_VK_KEY(queue));
    if (!labels) {
        labels = kt_vk_allocate(sizeof *labels);
        if (!labels)
            return NULL;
        pthread_mutex_init(&labels->lock, NULL);
        if (!kt_map_put(&device->queues, KT_VK_KEY(queue), labels)) {
            free(labels);
            kt_note_no_memory();
            return NULL;
        }
        device->has_labels = true;
    }
    pthread_mutex_lock(&labels->lock);
    return labels;
}

void kt_vk_labels_unlock(struct kt_vk_labels *labels)
{
    if (labels)
        pthread_mutex_unlock(&labels->lock);
}

KT_APART void kt_vk_labels_push(struct kt_vk_labels *labels, enum kt_vk_label_kind kind,
                                const char *name)
{
    if (!labels)
        return;
    if (labels->depth == KT_LENGTH(labels->open) || labels->too_deep[kind]) {
        labels->too_deep[kind]++;
        return;
    }
    struct label *label = &labels->open[labels->depth++];
    size_t bytes = strnlen(name, KT_VK_LABEL_BYTES);
    label->kind = kind;
    label->scope = 0;
    label->has_pass = false;
    memcpy(label->name, name, bytes);
    label->name[bytes] = '\0';
}

KT_APART void kt_vk_labels_pop(struct kt_vk_labels *labels, enum kt_vk_label_kind kind)
{
    if (!labels)
        return;
    if (labels->too_deep[kind]) {
        labels->too_deep[kind]--;
        return;
    }

    uint32_t after = labels->depth;
    while (after && labels->open[after - 1].kind != kind)
        after--;
    if (!after) {
        kt_note("vulkan-unmatched-label", "The program ended a debug label that was not open.");
        return;
    }
    memmove(&labels->open[after - 1], &labels->open[after],
            (labels->depth-- - after) * sizeof(struct label));
    if (labels->resolved >= after)
        labels->resolved = after - 1;
}

KT_APART uint32_t kt_vk_labels_scope(struct kt_vk_labels *labels, uint32_t root, uint32_t skipped)
{
    if (!labels || labels->depth <= skipped)
        return root;
    if (root != labels->root) {
        labels->root = root;
        labels->resolved = 0;
    }

    uint32_t depth = labels->depth - skipped;
    for (; labels->resolved < depth; labels->resolved++) {
        struct label *label = &labels->open[labels->resolved];
        uint32_t parent = labels->resolved ? label[-1].scope : root;
        uint32_t scope = label->name[0] ? kt_scope_get(parent, label->name) : parent;
        if (scope != label->scope && scope != parent)
            kt_scope_enter(scope);
        label->scope = scope;
    }
    return labels->open[depth - 1].scope;
}

struct kt_pass_label kt_vk_labels_for_pass(struct kt_vk_labels *labels)
{
    for (uint32_t depth = labels ? labels->depth : 0; depth; depth--) {
        struct label *label = &labels->open[depth - 1];
        if (label->name[0]) {
            struct kt_pass_label found = {label->name, label->has_pass};
            label->has_pass = true;
            return found;
        }
    }
    return (struct kt_pass_label){0};
}

void kt_vk_queue_label_begin(struct kt_vk_device *device, VkQueue queue, const char *name)
{
    KT_KEEP_ERRNO;
    struct kt_vk_labels *labels = kt_vk_labels_lock(device, queue);
    kt_vk_labels_push(labels, KT_VK_QUEUE_LABEL, name ? name : "");
    kt_vk_labels_unlock(labels);
}

void kt_vk_queue_label_end(struct kt_vk_device *device, VkQueue queue)
{
    KT_KEEP_ERRNO;
    struct kt_vk_labels *labels = kt_vk_labels_lock(device, queue);
    kt_vk_labels_pop(labels, KT_VK_QUEUE_LABEL);
    kt_vk_labels_unlock(labels);
}
