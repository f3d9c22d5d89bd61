#include "backend/vulkan/objects/device.h"

#include "core/model/notes.h"

#include <string.h>

static struct kt_vk_device spare_devices[16];
struct kt_vk_registry kt_vk_devices = {
    .spares = spare_devices,
    .spare_count = KT_LENGTH(spare_devices),
    .record_bytes = sizeof spare_devices[0],
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the command only sets state, or runs only inside something whose start is hooked. */
static bool is_harmless(const char *command)
{
    static const char *const starts[] = {
        "Set",
        "Bind",
        "Push",
        "Draw",
        "NextSubpass",
        "ClearAttachments",
        "ResetEvent",
        "EndConditionalRendering",
        "BeginTransformFeedback",
        "EndTransformFeedback",
        "InsertDebugUtilsLabel",
        "DebugMarkerInsert",
    };
    for (size_t i = 0; i < KT_LENGTH(starts); i++)
        if (starts_with(command, starts[i]))
            return true;
    return false;
}

void kt_vk_device_saw_function(struct kt_vk_device *device, const char *name)
{
    if (!starts_with(name, "vkCmd"))
        return;
    const char *command = name + strlen("vkCmd");
    if (is_harmless(command))
        return;
    device->has_unknown_commands = true;
    if (starts_with(command, "ExecuteGeneratedCommands") || starts_with(command, "Dispatch") ||
        strstr(command, "LaunchKernel"))
        kt_note_lasting("vulkan-unseen-dispatches",
                        "The program enabled an extension that starts kernels in other ways, such "
                        "as device-generated commands. Any started so are not counted.");
}
