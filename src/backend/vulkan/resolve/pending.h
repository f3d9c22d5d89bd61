/* The runs that have been submitted and not yet read. A run is over when its results reach host
 * memory, however the program waits, or if it never does. Any thread. Nothing calls the driver. */
#pragma once

#include "backend/vulkan/resolve/run.h"

/* Call it once, before the first run. */
void kt_vk_pending_prepare_for_fork(void);

/* Makes a run, before its submit. NULL with no memory. The caller must start or cancel it. */
struct kt_vk_run *kt_vk_pending_prepare(struct kt_vk_recording *recording, VkQueue queue);

/* Both take the run over. To start it, fill in its calls first. */
void kt_vk_pending_start(struct kt_vk_run *run);
void kt_vk_pending_cancel(struct kt_vk_run *run);

/* Reads the runs that have finished, unless another thread is doing so. Cheap when none has.
 * Without `all`, it stops at the oldest run that has not finished. */
void kt_vk_pending_poll(bool all);

/* The session's collect(): polls until no run is left, or until the deadline. */
void kt_vk_pending_collect(uint64_t deadline_ns);

/* Call these once the GPU is done with the recording, or the device: missing results are lost. */
void kt_vk_pending_resolve(struct kt_vk_recording *recording);
void kt_vk_pending_resolve_device(const struct kt_vk_device *device);
