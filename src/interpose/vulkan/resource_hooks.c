/* What copies and passes work on. A handle is forgotten first: another thread may get it next. */
#include "backend/vulkan/objects/resources.h"
#include "backend/vulkan/resolve/waits.h"
#include "interpose/vulkan/hooks.h"

#define QUICK_CALL(device, name, ...) (device)->next.name(__VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): they are types. */
#define CREATE(name, call, Info, Handle, add)                                            \
    static VkResult hook_##name(VkDevice handle, const Info *info,                       \
                                const VkAllocationCallbacks *allocator, Handle *created) \
    {                                                                                    \
        struct kt_vk_device *device = kt_vk_device_of(handle);                           \
        VkResult result = call(device, name, handle, info, allocator, created);          \
        if (result == VK_SUCCESS)                                                        \
            add(device, *created, info);                                                 \
        return result;                                                                   \
    }

#define DESTROY(name, call, Handle, kind)                           \
    static void hook_##name(VkDevice handle, Handle object,         \
                            const VkAllocationCallbacks *allocator) \
    {                                                               \
        struct kt_vk_device *device = kt_vk_device_of(handle);      \
        kt_vk_resource_forget(device, kind, KT_VK_KEY(object));     \
        call(device, name, handle, object, allocator);              \
    }

#define BIND(name, Handle, Info, member, bind)                                         \
    static VkResult hook_##name(VkDevice handle, Handle object, VkDeviceMemory memory, \
                                VkDeviceSize offset)                                   \
    {                                                                                  \
        struct kt_vk_device *device = kt_vk_device_of(handle);                         \
        bind(device, object, memory);                                                  \
        return device->next.name(handle, object, memory, offset);                      \
    }                                                                                  \
    static VkResult hook_##name##2(VkDevice handle, uint32_t count, const Info *infos) \
    {                                                                                  \
        struct kt_vk_device *device = kt_vk_device_of(handle);                         \
        for (uint32_t i = 0; i < count; i++)                                           \
            bind(device, infos[i].member, infos[i].memory);                            \
        return device->next.name##2(handle, count, infos);                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CREATE(AllocateMemory, KT_VK_SLOW_CALL, VkMemoryAllocateInfo, VkDeviceMemory, kt_vk_memory_add)
DESTROY(FreeMemory, KT_VK_SLOW_CALL, VkDeviceMemory, KT_VK_MEMORY)
CREATE(CreateBuffer, QUICK_CALL, VkBufferCreateInfo, VkBuffer, kt_vk_storage_add)
DESTROY(DestroyBuffer, QUICK_CALL, VkBuffer, KT_VK_STORAGE)
BIND(BindBufferMemory, VkBuffer, VkBindBufferMemoryInfo, buffer, kt_vk_storage_bind)
CREATE(CreateImage, QUICK_CALL, VkImageCreateInfo, VkImage, kt_vk_image_add)
DESTROY(DestroyImage, QUICK_CALL, VkImage, KT_VK_IMAGE)
BIND(BindImageMemory, VkImage, VkBindImageMemoryInfo, image, kt_vk_image_bind)
CREATE(CreateImageView, QUICK_CALL, VkImageViewCreateInfo, VkImageView, kt_vk_view_add)
DESTROY(DestroyImageView, QUICK_CALL, VkImageView, KT_VK_VIEW)
CREATE(CreateFramebuffer, QUICK_CALL, VkFramebufferCreateInfo, VkFramebuffer, kt_vk_framebuffer_add)
DESTROY(DestroyFramebuffer, QUICK_CALL, VkFramebuffer, KT_VK_FRAMEBUFFER)
CREATE(CreateRenderPass, QUICK_CALL, VkRenderPassCreateInfo, VkRenderPass, kt_vk_render_pass_add)
CREATE(CreateRenderPass2, QUICK_CALL, VkRenderPassCreateInfo2, VkRenderPass, kt_vk_render_pass2_add)
DESTROY(DestroyRenderPass, QUICK_CALL, VkRenderPass, KT_VK_RENDER_PASS)
CREATE(CreateSwapchainKHR, KT_VK_SLOW_CALL, VkSwapchainCreateInfoKHR, VkSwapchainKHR,
       kt_vk_swapchain_add)
DESTROY(DestroySwapchainKHR, KT_VK_SLOW_CALL, VkSwapchainKHR, KT_VK_SWAPCHAIN)

static VkResult hook_GetSwapchainImagesKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                           uint32_t *count, VkImage *images)
{
    struct kt_vk_device *device = kt_vk_device_of(handle);
    VkResult result = device->next.GetSwapchainImagesKHR(handle, swapchain, count, images);
    if (images && result >= VK_SUCCESS)
        kt_vk_swapchain_add_images(device, swapchain, images, *count);
    return result;
}

const struct kt_vk_hook kt_vk_resource_hooks[] = KT_VK_HOOK_TABLE(KT_VK_RESOURCE_HOOKS);
