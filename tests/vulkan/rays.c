/* The player's ray tracing, on a device that was opened with "rays". */
#include "player.h"

#include <string.h>

#include "cast.h"

enum { TRIANGLES = 100, PART_BYTES = 1 << 20 };
/* One buffer holds them all, and starts as zeros. */
enum part { TABLE, VERTICES, SCRATCH, STRUCTURE, PARTS };

static VkDeviceAddress address_of(enum part part)
{
    return world->rays.address + (VkDeviceAddress)part * PART_BYTES;
}

static void *create_buffer(struct rays *rays)
{
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = (VkDeviceSize)PARTS * PART_BYTES,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR};
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                       VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryRequirements needs;
    void *mapped;

    TRY(CreateBuffer, world->device, &info, NULL, &rays->buffer);
    DO(GetBufferMemoryRequirements, world->device, rays->buffer, &needs);
    rays->memory = allocate(needs, HOST_MEMORY, &flags);
    TRY(BindBufferMemory, world->device, rays->buffer, rays->memory, 0);
    TRY(MapMemory, world->device, rays->memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    rays->address = EXTENSION(GetBufferDeviceAddress)(
        world->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                                    NULL, rays->buffer});
    memset(mapped, 0, info.size);
    return mapped;
}

/* caster [NAME]: a pipeline that generates rays, and a bottom-level structure. */
void play_caster(void)
{
    struct rays *rays = &world->rays;
    VkPipelineShaderStageCreateInfo stage =
        stage_of(VK_SHADER_STAGE_RAYGEN_BIT_KHR, cast_spirv, sizeof cast_spirv);
    VkRayTracingShaderGroupCreateInfoKHR group = {
        VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        .closestHitShader = VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR};
    VkRayTracingPipelineCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        NULL,
        0,
        1,
        &stage,
        1,
        &group,
        1,
        .layout = world->layout};

    checked(EXTENSION(CreateRayTracingPipelinesKHR)(world->device, NULL, NULL, 1, &info, NULL,
                                                    &rays->pipeline),
            "CreateRayTracingPipelinesKHR");
    DO(DestroyShaderModule, world->device, stage.module, NULL);
    if (has_more())
        set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)rays->pipeline, take_word());
    checked(EXTENSION(GetRayTracingShaderGroupHandlesKHR)(world->device, rays->pipeline, 0, 1, 64,
                                                          create_buffer(rays)),
            "GetRayTracingShaderGroupHandlesKHR");

    VkAccelerationStructureCreateInfoKHR structure = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = rays->buffer,
        (VkDeviceSize)STRUCTURE * PART_BYTES, PART_BYTES,
        VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR};
    checked(EXTENSION(CreateAccelerationStructureKHR)(world->device, &structure, NULL,
                                                      &rays->structure),
            "CreateAccelerationStructureKHR");
}

void destroy_rays(void)
{
    EXTENSION(DestroyAccelerationStructureKHR)(world->device, world->rays.structure, NULL);
    DO(DestroyPipeline, world->device, world->rays.pipeline, NULL);
    DO(DestroyBuffer, world->device, world->rays.buffer, NULL);
    DO(FreeMemory, world->device, world->rays.memory, NULL);
}

/* build [update] */
void play_build(void)
{
    VkAccelerationStructureGeometryKHR geometry = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
        .geometry.triangles = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                               NULL,
                               VK_FORMAT_R32G32B32_SFLOAT,
                               {address_of(VERTICES)},
                               3 * sizeof(float),
                               3 * TRIANGLES,
                               VK_INDEX_TYPE_NONE_KHR}};
    VkAccelerationStructureBuildGeometryInfoKHR info = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        NULL,
        VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR,
        has_word("update"),
        has_word("update") ? world->rays.structure : VK_NULL_HANDLE,
        world->rays.structure,
        1,
        &geometry,
        .scratchData = {address_of(SCRATCH)}};
    const VkAccelerationStructureBuildRangeInfoKHR *range =
        &(VkAccelerationStructureBuildRangeInfoKHR){TRIANGLES};

    EXTENSION(CmdBuildAccelerationStructuresKHR)(world->recording, 1, &info, &range);
}

/* trace WIDTH HEIGHT */
void play_trace(void)
{
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    const VkStridedDeviceAddressRegionKHR table = {address_of(TABLE), 64, 64}, none = {0};
    uint32_t width = take_number(4096), height = take_number(4096);

    DO(CmdBindPipeline, world->recording, point, world->rays.pipeline);
    EXTENSION(CmdTraceRaysKHR)(world->recording, &table, &none, &none, &none, width, height, 1);
}
