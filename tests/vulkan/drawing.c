/* The player's render passes and draws. */
#include "player.h"

#include "paint.h"
#include "tint.h"

static const VkFormat color_format = COLOR_FORMAT;

/* It has two subpasses. */
static void create_render_pass(struct canvas *canvas)
{
    const VkAttachmentDescription attachment = {
        .format = COLOR_FORMAT, .samples = 1, .initialLayout = GENERAL, .finalLayout = GENERAL};
    const VkSubpassDescription subpass = {
        .colorAttachmentCount = 1, .pColorAttachments = &(VkAttachmentReference){0, GENERAL}};
    const VkSubpassDependency order = {0,
                                       1,
                                       VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                       VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                       ANY_ACCESS,
                                       ANY_ACCESS};
    VkRenderPassMultiviewCreateInfo views = {VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                             NULL, 2,
                                             (uint32_t[]){canvas->view_mask, canvas->view_mask}};
    VkRenderPassCreateInfo info = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,  &views, 0,     1, &attachment, 2,
        (VkSubpassDescription[]){subpass, subpass}, 1,      &order};
    TRY(CreateRenderPass, world->device, &info, NULL, &canvas->render_pass);

    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           NULL,
                                           0,
                                           canvas->render_pass,
                                           1,
                                           &canvas->views[COLOR],
                                           WIDTH,
                                           HEIGHT,
                                           1};
    TRY(CreateFramebuffer, world->device, &framebuffer, NULL, &canvas->framebuffer);
}

/* canvas [subpasses] [multiview]: without subpasses, rendering is dynamic and has depth too. */
void play_canvas(void)
{
    create_images();
    world->canvas.view_mask = has_word("multiview") ? 3 : 0;
    if (has_word("subpasses"))
        create_render_pass(&world->canvas);
}

void destroy_canvas(void)
{
    for (uint32_t i = 0; i < PAINTERS; i++)
        DO(DestroyPipeline, world->device, world->canvas.painters[i], NULL);
    DO(DestroyFramebuffer, world->device, world->canvas.framebuffer, NULL);
    DO(DestroyRenderPass, world->device, world->canvas.render_pass, NULL);
    destroy_images();
}

/* title color | depth | view | framebuffer | render_pass NAME */
void play_title(void)
{
    const struct canvas *canvas = &world->canvas;
    const char *name = (take_word(), take_word());

    if (has_word("color") || has_word("depth"))
        set_name(VK_OBJECT_TYPE_IMAGE, (uint64_t)canvas->images[has_word("depth") ? DEPTH : COLOR],
                 name);
    if (has_word("view"))
        set_name(VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)canvas->views[COLOR], name);
    if (has_word("framebuffer"))
        set_name(VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)canvas->framebuffer, name);
    if (has_word("render_pass"))
        set_name(VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)canvas->render_pass, name);
}

VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, const uint32_t *code,
                                         size_t bytes)
{
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, bytes,
                                       code};
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = stage, .pName = "main"};
    TRY(CreateShaderModule, world->device, &module, NULL, &info.module);
    return info;
}

/* painter PAINTER [NAME]: a graphics pipeline. An odd one is for the second subpass, if any. */
void play_painter(void)
{
#define STATE(Name, NAME, ...)                                             \
    &(VkPipeline##Name##StateCreateInfo)                                   \
    {                                                                      \
        VK_STRUCTURE_TYPE_PIPELINE_##NAME##_STATE_CREATE_INFO, __VA_ARGS__ \
    }
    struct canvas *canvas = &world->canvas;
    uint32_t painter = take_number(PAINTERS);
    VkSpecializationInfo constants = specialize(&painter);
    VkPipelineShaderStageCreateInfo stages[] = {
        stage_of(VK_SHADER_STAGE_VERTEX_BIT, paint_spirv, sizeof paint_spirv),
        stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, tint_spirv, sizeof tint_spirv)};
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               NULL,
                                               canvas->view_mask,
                                               1,
                                               &color_format,
                                               DEPTH_FORMAT};
    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        canvas->render_pass ? NULL : &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = STATE(VertexInput, VERTEX_INPUT, NULL),
        .pInputAssemblyState =
            STATE(InputAssembly, INPUT_ASSEMBLY, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        .pViewportState =
            STATE(Viewport, VIEWPORT, NULL, 0, 1, &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}, 1,
                  &(VkRect2D){{0}, {WIDTH, HEIGHT}}),
        .pRasterizationState = STATE(Rasterization, RASTERIZATION, .lineWidth = 1),
        .pMultisampleState = STATE(Multisample, MULTISAMPLE, .rasterizationSamples = 1),
        .pDepthStencilState = STATE(DepthStencil, DEPTH_STENCIL, NULL),
        .pColorBlendState =
            STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1,
                  .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}),
        .layout = world->layout,
        .renderPass = canvas->render_pass,
        .subpass = canvas->render_pass ? painter % 2 : 0,
    };

    stages[1].pSpecializationInfo = &constants;
    TRY(CreateGraphicsPipelines, world->device, NULL, 1, &info, NULL, &canvas->painters[painter]);
    DO(DestroyShaderModule, world->device, stages[0].module, NULL);
    DO(DestroyShaderModule, world->device, stages[1].module, NULL);
    if (has_more())
        set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)canvas->painters[painter], take_word());
}

/* begin_inside BUFFER: a secondary buffer that continues a pass, in its first subpass. */
void play_begin_inside(void)
{
    const struct canvas *canvas = &world->canvas;
    VkCommandBufferInheritanceRenderingInfo rendering = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .viewMask = canvas->view_mask,
        1,
        &color_format,
        DEPTH_FORMAT,
        .rasterizationSamples = 1};
    VkCommandBufferInheritanceInfo inheritance = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                  canvas->render_pass ? NULL : &rendering,
                                                  canvas->render_pass};
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                     VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                     &inheritance};

    world->recording = world->buffers[take_number(BUFFERS)];
    TRY(BeginCommandBuffer, world->recording, &info);
}

static void begin_rendering(const struct canvas *canvas)
{
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL,
                                       canvas->views[COLOR], GENERAL};
    VkRenderingAttachmentInfo depth = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL,
                                       canvas->views[DEPTH], GENERAL};
    VkRenderingFlags flags =
        (has_word("suspend") ? VK_RENDERING_SUSPENDING_BIT : 0) |
        (has_word("resume") ? VK_RENDERING_RESUMING_BIT : 0) |
        (has_word("secondaries") ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0);
    VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                            NULL,
                            flags,
                            {{0}, {WIDTH, HEIGHT}},
                            1,
                            canvas->view_mask,
                            1,
                            &color,
                            &depth};
    DO(CmdBeginRendering, world->recording, &info);
}

/* pass [two] [secondaries] [suspend] [resume] */
void play_pass(void)
{
    const struct canvas *canvas = &world->canvas;
    VkSubpassContents contents = has_word("secondaries")
                                     ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                     : VK_SUBPASS_CONTENTS_INLINE;
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  NULL,
                                  canvas->render_pass,
                                  canvas->framebuffer,
                                  {{0}, {WIDTH, HEIGHT}}};

    if (!canvas->render_pass)
        begin_rendering(canvas);
    else if (has_word("two"))
        DO(CmdBeginRenderPass2, world->recording, &info,
           &(VkSubpassBeginInfo){VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO, NULL, contents});
    else
        DO(CmdBeginRenderPass, world->recording, &info, contents);
}

void play_subpass(void)
{
    DO(CmdNextSubpass, world->recording, VK_SUBPASS_CONTENTS_INLINE);
}

/* end_pass [two] */
void play_end_pass(void)
{
    if (!world->canvas.render_pass)
        DO(CmdEndRendering, world->recording);
    else if (has_word("two"))
        DO(CmdEndRenderPass2, world->recording,
           &(VkSubpassEndInfo){VK_STRUCTURE_TYPE_SUBPASS_END_INFO});
    else
        DO(CmdEndRenderPass, world->recording);
}

/* draw PAINTER TRIANGLES | indirect */
void play_draw(void)
{
    DO(CmdBindPipeline, world->recording, VK_PIPELINE_BIND_POINT_GRAPHICS,
       world->canvas.painters[take_number(PAINTERS)]);
    if (has_word("indirect"))
        DO(CmdDrawIndirect, world->recording, world->buffer, GRID_AT, 1, 0);
    else
        DO(CmdDraw, world->recording, 3 * take_number(65536), 1, 0, 0);
}
