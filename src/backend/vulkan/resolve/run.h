/* Turns a run's timestamps into readings. */
#pragma once

#include "backend/vulkan/resolve/pending.h"

/* Records a reading, or a loss, for each of the run's calls. Needs the lock of runs.c. */
void kt_vk_readings_record(const struct kt_vk_run *run);
