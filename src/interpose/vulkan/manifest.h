/* Makes the Vulkan loader load this library as an implicit layer. A constructor does it all. */
#pragma once

/* The function that the manifest names. */
#define KT_VK_ENTRY_POINT "ktrace_vulkan_negotiate"

/* Call it when the loader has loaded the layer. */
void kt_vk_manifest_worked(void);

/* For each name starting with "vk_" that dlsym is asked for: it tells whether Vulkan is in use. */
void kt_vk_saw_symbol(const char *name);
