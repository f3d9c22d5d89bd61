#include "core/live/devices.h"

#include "core/live/lock.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "core/model/options.h"

#include <stdio.h>
#include <stdlib.h>

static struct device {
    uint64_t identity;
    struct kt_device description;
    char name[256], driver[256];
} devices[KT_MAX_DEVICES];
static uint32_t device_count;

static void add_device(uint64_t identity, const struct kt_device *description)
{
    struct device *device = &devices[device_count++];
    device->identity = identity;
    device->description = *description;
    device->description.name = device->name;
    device->description.driver = description->driver ? device->driver : NULL;
    snprintf(device->name, sizeof device->name, "%s", description->name);
    if (description->driver)
        snprintf(device->driver, sizeof device->driver, "%s", description->driver);
}

uint32_t kt_device_get(uint64_t identity, const struct kt_device *description)
{
    uint32_t index = 0;

    kt_core_lock();
    while (index < device_count && (devices[index].identity != identity ||
                                    devices[index].description.api != description->api))
        index++;
    if (index == KT_MAX_DEVICES) {
        kt_note_lasting("device-limit", "Devices past the first 64 are reported as the 64th.");
        index--;
    } else if (index == device_count) {
        add_device(identity, description);
    }
    kt_core_unlock();
    return index;
}

void kt_device_set_timer(uint32_t device, const char *method, double offset_ns)
{
    kt_core_lock();
    devices[device].description.method = (char *)method;
    devices[device].description.offset_ns = offset_ns;
    kt_core_unlock();
}

static bool copy_device(struct kt_device *copy, const struct kt_device *device)
{
    const struct kt_settings *settings = kt_settings();

    *copy = *device;
    copy->name = copy->driver = copy->method = NULL;
    if (kt_apis[device->api].on_gpu && settings->peak_gflops > 0)
        copy->peak_gflops = settings->peak_gflops;
    if (kt_apis[device->api].on_gpu && settings->peak_gbps > 0)
        copy->peak_gbps = settings->peak_gbps;
    return kt_copy_text(&copy->name, device->name) && kt_copy_text(&copy->driver, device->driver) &&
           kt_copy_text(&copy->method, device->method);
}

bool kt_devices_snapshot(struct kt_profile *profile)
{
    profile->devices = calloc(device_count + 1, sizeof *profile->devices);

    bool copied = profile->devices;
    for (uint32_t i = 0; copied && i < device_count; i++)
        copied = copy_device(&profile->devices[profile->device_count++], &devices[i].description);
    return copied;
}
