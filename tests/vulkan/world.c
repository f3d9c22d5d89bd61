/* The player's instance, device and pipelines. With LINKED it calls the loader's exported
 * functions. Without, it opens the loader itself and asks for each, as volk and ash do. */
#include "player.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "count.h"

#ifdef LINKED
#define DECLARE(name) extern __typeof__(*(PFN_vk##name)0) vk##name;
INSTANCE_FUNCTIONS(DECLARE)
DEVICE_FUNCTIONS(DECLARE)
DECLARE(GetInstanceProcAddr)
#define FROM_INSTANCE(name) world->name = vk##name;
#define FROM_DEVICE FROM_INSTANCE
#define ENTRY_POINT vkGetInstanceProcAddr
#else
#define FROM_INSTANCE(name) \
    world->name = (PFN_vk##name)world->GetInstanceProcAddr(world->instance, "vk" #name);
#define FROM_DEVICE(name) \
    world->name = (PFN_vk##name)world->GetDeviceProcAddr(world->device, "vk" #name);
#define ENTRY_POINT \
    (PFN_vkGetInstanceProcAddr) dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr")
#endif

static struct world worlds[20];
struct world *world = worlds;

/* use WORLD */
void play_use(void)
{
    world = &worlds[take_number(sizeof worlds / sizeof worlds[0])];
}

/* Debug functions come through the instance, unless the line says "by_device". */
PFN_vkVoidFunction find_function(const char *name)
{
    if (strstr(name, "DebugUtils") && !has_word("by_device"))
        return world->GetInstanceProcAddr(world->instance, name);
    return world->GetDeviceProcAddr(world->device, name);
}

static void create_instance(void)
{
    const char *layers[2], *debug_utils = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion =
                                         has_word("1.0") ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application, .ppEnabledLayerNames = layers,
                                 .enabledExtensionCount = !has_word("no_debug_utils"),
                                 .ppEnabledExtensionNames = &debug_utils};
    if (getenv("PLAYER_VALIDATES"))
        layers[info.enabledLayerCount++] = "VK_LAYER_KHRONOS_validation";
    if (getenv("PLAYER_FAKES"))
        layers[info.enabledLayerCount++] = "VK_LAYER_TEST_fake";

    world->GetInstanceProcAddr = ENTRY_POINT;
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)world->GetInstanceProcAddr(NULL, "vkCreateInstance");
    checked(create(&info, NULL, &world->instance), "CreateInstance");
    INSTANCE_FUNCTIONS(FROM_INSTANCE)
    TRY(EnumeratePhysicalDevices, world->instance, &(uint32_t){1}, &world->physical);
}

/* One queue, or with "queues" up to two from each of the first two families that compute. */
static uint32_t choose_queues(VkDeviceQueueCreateInfo infos[2])
{
    static const float priorities[] = {1, 1};
    VkQueueFamilyProperties families[16];
    uint32_t family_count = 0, count = 0, most = has_word("queues") ? 2 : 1;

    DO(GetPhysicalDeviceQueueFamilyProperties, world->physical, &family_count, NULL);
    family_count = family_count < 16 ? family_count : 16;
    DO(GetPhysicalDeviceQueueFamilyProperties, world->physical, &family_count, families);
    for (uint32_t i = 0; i < family_count && count < most; i++)
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
            infos[count++] = (VkDeviceQueueCreateInfo){
                VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = i,
                .queueCount = families[i].queueCount < most ? 1 : most,
                .pQueuePriorities = priorities};
    return count;
}

/* On a device that traces no rays, the player says so and ends. */
static void ask_for_rays(VkDeviceCreateInfo *info, void **chain)
{
    static const char *const names[] = {VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME,
                                        VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                        VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};
    static VkPhysicalDeviceAccelerationStructureFeaturesKHR structures = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, NULL, true};
    static VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &structures, true};
    static VkExtensionProperties offered[1024];
    uint32_t count = sizeof offered / sizeof offered[0];

    TRY(EnumerateDeviceExtensionProperties, world->physical, NULL, &count, offered);
    while (count && strcmp(offered[count - 1].extensionName, names[0]) != 0)
        count--;
    if (!count) {
        puts("no rays");
        exit(0);
    }
    info->enabledExtensionCount = sizeof names / sizeof names[0];
    info->ppEnabledExtensionNames = names;
    *chain = &pipelines;
}

static void create_device(void)
{
    VkDeviceQueueCreateInfo queues[2];
    VkPhysicalDeviceVulkan13Features features13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .synchronization2 = true,
        .dynamicRendering = true};
    VkPhysicalDeviceVulkan11Features features11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &features13, .multiview = true};
    VkPhysicalDeviceVulkan12Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features11,
        .timelineSemaphore = true, .bufferDeviceAddress = has_word("rays")};
    VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                           &features, 2,
                                           (VkPhysicalDevice[]){world->physical, world->physical}};
    VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, has_word("1.0") ? NULL : &features,
        .queueCreateInfoCount = choose_queues(queues), .pQueueCreateInfos = queues};
    if (has_word("group"))
        info.pNext = &group;
    if (has_word("rays"))
        ask_for_rays(&info, &features13.pNext);

    TRY(CreateDevice, world->physical, &info, NULL, &world->device);
    DEVICE_FUNCTIONS(FROM_DEVICE)
    for (uint32_t i = 0; i < info.queueCreateInfoCount; i++) {
        for (uint32_t j = 0; j < queues[i].queueCount; j++) {
            world->families[world->queue_count] = queues[i].queueFamilyIndex;
            DO(GetDeviceQueue, world->device, queues[i].queueFamilyIndex, j,
               &world->queues[world->queue_count++]);
        }
    }
    world->queue = world->queues[0];
}

VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted, const void *chain)
{
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, needs.size};
    VkPhysicalDeviceMemoryProperties types;
    VkDeviceMemory memory;

    DO(GetPhysicalDeviceMemoryProperties, world->physical, &types);
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (types.memoryTypes[info.memoryTypeIndex].propertyFlags & wanted) != wanted)
        info.memoryTypeIndex++;
    TRY(AllocateMemory, world->device, &info, NULL, &memory);
    return memory;
}

static void create_memory(void)
{
    uint32_t families[] = {world->families[0], world->families[world->queue_count - 1]};
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = MEMORY_BYTES,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = families[0] != families[1] ? VK_SHARING_MODE_CONCURRENT : 0,
        .queueFamilyIndexCount = 2,
        .pQueueFamilyIndices = families};
    VkMemoryRequirements needs;

    TRY(CreateBuffer, world->device, &info, NULL, &world->buffer);
    DO(GetBufferMemoryRequirements, world->device, world->buffer, &needs);
    world->memory = allocate(needs, HOST_MEMORY, NULL);
    TRY(BindBufferMemory, world->device, world->buffer, world->memory, 0);
    TRY(MapMemory, world->device, world->memory, 0, VK_WHOLE_SIZE, 0, (void **)&world->counts);
    memset(world->counts, 0, MEMORY_BYTES);
    memcpy((char *)world->counts + GRID_AT, (uint32_t[]){3, 1, 1}, 3 * sizeof(uint32_t));
}

static void create_layout(void)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutCreateInfo set_layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &world->set_layout};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    TRY(CreateDescriptorSetLayout, world->device, &set_layout, NULL, &world->set_layout);
    TRY(CreatePipelineLayout, world->device, &layout, NULL, &world->layout);
    TRY(CreateDescriptorPool, world->device, &pool, NULL, &world->set_pool);

    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       world->set_pool, 1, &world->set_layout};
    TRY(AllocateDescriptorSets, world->device, &set, &world->set);
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = world->set,
                                  .descriptorCount = 1, .descriptorType = type,
                                  .pBufferInfo =
                                      &(VkDescriptorBufferInfo){world->buffer, 0, GRID_AT}};
    DO(UpdateDescriptorSets, world->device, 1, &write, 0, NULL);
}

/* open [1.0] [no_debug_utils] [queues] [group] [rays] */
void play_open(void)
{
    VkSemaphoreTypeCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                          VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    memset(world, 0, sizeof *world);
    create_instance();
    create_device();
    create_memory();
    create_layout();
    TRY(CreateQueryPool, world->device, &queries, NULL, &world->queries);
    if (!has_word("1.0")) {
        TRY(CreateSemaphore, world->device, &semaphore, NULL, &world->gate);
        TRY(CreateSemaphore, world->device, &semaphore, NULL, &world->progress);
    }
}

/* close [leaking]: it does not wait. */
void play_close(void)
{
    for (uint32_t i = 0; i < POOLS && !has_word("leaking"); i++)
        DO(DestroyCommandPool, world->device, world->pools[i], NULL);
    for (uint32_t i = 0; i < KERNELS && !has_word("leaking"); i++)
        DO(DestroyPipeline, world->device, world->pipelines[i], NULL);
    if (world->canvas.memory_count)
        destroy_canvas();
    if (world->rays.pipeline)
        destroy_rays();
    DO(DestroySemaphore, world->device, world->gate, NULL);
    DO(DestroySemaphore, world->device, world->progress, NULL);
    DO(DestroyQueryPool, world->device, world->queries, NULL);
    DO(DestroyDescriptorPool, world->device, world->set_pool, NULL);
    DO(DestroyPipelineLayout, world->device, world->layout, NULL);
    DO(DestroyDescriptorSetLayout, world->device, world->set_layout, NULL);
    DO(DestroyBuffer, world->device, world->buffer, NULL);
    DO(FreeMemory, world->device, world->memory, NULL);
    DO(DestroyDevice, world->device, NULL);
    DO(DestroyInstance, world->instance, NULL);
}

/* Prints how often each kernel says that it ran. */
void play_counts(void)
{
    for (uint32_t i = 0; i < KERNELS; i++)
        if (world->counts[i])
            printf("count %u %u\n", i, world->counts[i]);
}

void set_name(VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          type, handle, name};
    PFN_vkSetDebugUtilsObjectNameEXT set = EXTENSION(SetDebugUtilsObjectNameEXT);
    if (set)
        checked(set(world->device, &info), "SetDebugUtilsObjectNameEXT");
}

VkSpecializationInfo specialize(const uint32_t *constant)
{
    static const VkSpecializationMapEntry entry = {0, 0, sizeof *constant};
    return (VkSpecializationInfo){1, &entry, sizeof *constant, constant};
}

/* pipeline KERNEL [NAME [on_module | inline]] */
void play_pipeline(void)
{
    uint32_t kernel = take_number(KERNELS);
    const char *name = take_word();
    VkSpecializationInfo constants = specialize(&kernel);
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof count_spirv, .pCode = count_spirv};
    VkDebugUtilsObjectNameInfoEXT named_code = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                &code, .pObjectName = name};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        NULL,
                                        VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                         .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                                         .pSpecializationInfo = &constants},
                                        world->layout};

    if (has_word("inline"))
        info.stage.pNext = &named_code;
    else
        TRY(CreateShaderModule, world->device, &code, NULL, &info.stage.module);
    if (has_word("on_module"))
        set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.stage.module, name);
    TRY(CreateComputePipelines, world->device, NULL, 1, &info, NULL, &world->pipelines[kernel]);
    DO(DestroyShaderModule, world->device, info.stage.module, NULL);
    if (name && !has_more())
        set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)world->pipelines[kernel], name);
}

/* shader KERNEL NAME: a shader object. */
void play_shader(void)
{
    uint32_t kernel = take_number(KERNELS);
    VkSpecializationInfo constants = specialize(&kernel);
    VkShaderCreateInfoEXT info = {(VkStructureType)1000482002,
                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                  .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                  .codeSize = sizeof count_spirv,
                                  .pCode = count_spirv,
                                  .pName = "main",
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &world->set_layout,
                                  .pSpecializationInfo = &constants};
    checked(EXTENSION(CreateShadersEXT)(world->device, 1, &info, NULL, &world->shaders[kernel]),
            "CreateShadersEXT");
    set_name(VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)world->shaders[kernel], take_word());
}

/* name KERNEL [NAME [by_device | marker]] */
void play_name(void)
{
    uint64_t pipeline = (uint64_t)world->pipelines[take_number(KERNELS)];
    VkDebugMarkerObjectNameInfoEXT marker = {VK_STRUCTURE_TYPE_DEBUG_MARKER_OBJECT_NAME_INFO_EXT,
                                             NULL, VK_DEBUG_REPORT_OBJECT_TYPE_PIPELINE_EXT,
                                             pipeline, take_word()};
    if (has_word("marker"))
        EXTENSION(DebugMarkerSetObjectNameEXT)(world->device, &marker);
    else
        set_name(VK_OBJECT_TYPE_PIPELINE, pipeline, marker.pObjectName);
}

/* destroy KERNEL */
void play_destroy(void)
{
    uint32_t kernel = take_number(KERNELS);
    if (world->shaders[kernel])
        EXTENSION(DestroyShaderEXT)(world->device, world->shaders[kernel], NULL);
    DO(DestroyPipeline, world->device, world->pipelines[kernel], NULL);
    world->pipelines[kernel] = VK_NULL_HANDLE;
    world->shaders[kernel] = VK_NULL_HANDLE;
}
