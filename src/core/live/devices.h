/* The devices of the live profile. Any thread. */
#pragma once

#include "core/model/profile.h"

/* The device's index. `identity` tells it from the API's other devices, so that two contexts or
 * logical devices on one GPU share rows. The description is copied at first sight, but for its
 * method, which is a literal or NULL. */
uint32_t kt_device_get(uint64_t identity, const struct kt_device *description);

/* `method` is a literal. */
void kt_device_set_timer(uint32_t device, const char *method, double offset_ns);

/* Needs the core lock. */
bool kt_devices_snapshot(struct kt_profile *profile);
