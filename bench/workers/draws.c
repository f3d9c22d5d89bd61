/* A Vulkan worker: `draws record|frame PASSES DRAWS`, with that many draws in each pass.
 *
 * A step of `record` only records them. A step of `frame` does what an engine with no window would:
 * it binds a pipeline now and then, pushes a constant for each draw, submits and waits. The wait
 * leaves the GPU nothing to hide the host's time behind. */
#include "gpu.h"
#include "serve.h"

#include "place.h"
#include "shade.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1920, HEIGHT = 1080, DRAWS_PER_PIPELINE = 50 };
#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
static const VkRect2D whole = {.extent = {WIDTH, HEIGHT}};

static struct gpu gpu;
static VkImage image;
static VkDeviceMemory memory;
static VkImageView view;
static VkRenderPass pass;
static VkFramebuffer framebuffer;
static VkPipelineLayout layout;
static VkPipeline pipelines[2];
static uint32_t passes, draws;
static bool is_frame;

static void create_target(void)
{
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = FORMAT,
                              .extent = {WIDTH, HEIGHT, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    GPU_CHECK(vkCreateImage(gpu.device, &info, NULL, &image));

    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu.device, image, &needs);
    VkMemoryAllocateInfo room = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
        gpu_memory_type(&gpu, needs.memoryTypeBits, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)};
    GPU_CHECK(vkAllocateMemory(gpu.device, &room, NULL, &memory));
    GPU_CHECK(vkBindImageMemory(gpu.device, image, memory, 0));

    VkImageViewCreateInfo all = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image,
                                 .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMAT,
                                 .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    GPU_CHECK(vkCreateImageView(gpu.device, &all, NULL, &view));
}

static void create_pass(void)
{
    const VkImageLayout drawable = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    const VkPipelineStageFlags output = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    VkAttachmentDescription colour = {.format = FORMAT,
                                      .samples = VK_SAMPLE_COUNT_1_BIT,
                                      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                      .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                      .finalLayout = drawable};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &(VkAttachmentReference){0, drawable}};
    VkSubpassDependency after_last = {VK_SUBPASS_EXTERNAL, 0, output, output, write, write};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = 1,
                                   .pAttachments = &colour,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass,
                                   .dependencyCount = 1,
                                   .pDependencies = &after_last};
    GPU_CHECK(vkCreateRenderPass(gpu.device, &info, NULL, &pass));

    VkFramebufferCreateInfo target = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                      .renderPass = pass,
                                      .attachmentCount = 1,
                                      .pAttachments = &view,
                                      .width = WIDTH,
                                      .height = HEIGHT,
                                      .layers = 1};
    GPU_CHECK(vkCreateFramebuffer(gpu.device, &target, NULL, &framebuffer));
}

static VkPipelineShaderStageCreateInfo create_stage(VkShaderStageFlagBits which,
                                                    const uint32_t *spirv, size_t bytes)
{
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = which, .pName = "main"};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes,
                                     .pCode = spirv};
    GPU_CHECK(vkCreateShaderModule(gpu.device, &code, NULL, &stage.module));
    return stage;
}

static VkPipeline create_pipeline(VkColorComponentFlags channels)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(VK_SHADER_STAGE_VERTEX_BIT, place_spirv, sizeof place_spirv),
        create_stage(VK_SHADER_STAGE_FRAGMENT_BIT, shade_spirv, sizeof shade_spirv)};
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}, .scissorCount = 1,
        .pScissors = &whole};
    VkPipelineRasterizationStateCreateInfo raster = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = channels}};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = 2,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &samples,
                                         .pColorBlendState = &blend,
                                         .layout = layout,
                                         .renderPass = pass};

    VkPipeline pipeline;
    GPU_CHECK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu.device, stages[0].module, NULL);
    vkDestroyShaderModule(gpu.device, stages[1].module, NULL);
    return pipeline;
}

static void create_pipelines(void)
{
    VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(uint32_t)}};
    GPU_CHECK(vkCreatePipelineLayout(gpu.device, &info, NULL, &layout));
    VkColorComponentFlags colours =
        VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT;
    pipelines[0] = create_pipeline(colours | VK_COLOR_COMPONENT_A_BIT);
    pipelines[1] = create_pipeline(colours);
}

static void record_pass(void)
{
    VkRenderPassBeginInfo info = {
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, pass, framebuffer, whole, 1,
        &(VkClearValue){.color = {{0}}}};

    vkCmdBeginRenderPass(gpu.commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    for (uint32_t i = 0; i < draws; i++) {
        if (i == 0 || (is_frame && i % DRAWS_PER_PIPELINE == 0))
            vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                              pipelines[i / DRAWS_PER_PIPELINE % 2]);
        if (i == 0 || is_frame)
            vkCmdPushConstants(gpu.commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof i, &i);
        vkCmdDraw(gpu.commands, 3, 1, 0, 0);
    }
    vkCmdEndRenderPass(gpu.commands);
}

static double step(void)
{
    gpu_begin(&gpu);
    for (uint32_t i = 0; i < passes; i++)
        record_pass();
    gpu_end(&gpu);
    if (is_frame)
        gpu_submit(&gpu);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: draws record|frame PASSES DRAWS");
    is_frame = strcmp(argv[1], "frame") == 0;
    passes = (uint32_t)strtoul(argv[2], NULL, 10);
    draws = (uint32_t)strtoul(argv[3], NULL, 10);

    gpu_open(&gpu);
    gpu.usage = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    create_target();
    create_pass();
    create_pipelines();

    serve(step);

    vkDestroyPipeline(gpu.device, pipelines[0], NULL);
    vkDestroyPipeline(gpu.device, pipelines[1], NULL);
    vkDestroyPipelineLayout(gpu.device, layout, NULL);
    vkDestroyFramebuffer(gpu.device, framebuffer, NULL);
    vkDestroyRenderPass(gpu.device, pass, NULL);
    vkDestroyImageView(gpu.device, view, NULL);
    vkDestroyImage(gpu.device, image, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    gpu_close(&gpu);
    return 0;
}
