/* The player's images, and its copies and fills. */
#include "player.h"

enum { STAGING_BYTES = 1 << 16 };

static VkDeviceMemory keep_memory(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted)
{
    return world->canvas.memories[world->canvas.memory_count++] = allocate(needs, wanted, NULL);
}

static VkBuffer create_buffer(VkBufferUsageFlags usage, VkMemoryPropertyFlags place)
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = STAGING_BYTES,
                               .usage = usage};
    VkMemoryRequirements needs;
    VkBuffer buffer;

    TRY(CreateBuffer, world->device, &info, NULL, &buffer);
    DO(GetBufferMemoryRequirements, world->device, buffer, &needs);
    TRY(BindBufferMemory, world->device, buffer, keep_memory(needs, place), 0);
    return buffer;
}

static VkImageSubresourceRange whole_of(enum image image)
{
    return (VkImageSubresourceRange){image == DEPTH ? VK_IMAGE_ASPECT_DEPTH_BIT
                                                    : VK_IMAGE_ASPECT_COLOR_BIT,
                                     0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
}

/* Each has two layers, and SPARE two levels. */
static void create_image(enum image image)
{
    VkImageCreateInfo info = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = image == DEPTH ? DEPTH_FORMAT : COLOR_FORMAT,
        .extent = {WIDTH, HEIGHT, 1},
        .mipLevels = image == SPARE ? 2 : 1,
        .arrayLayers = 2,
        .samples = image == SAMPLED ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                 (image == DEPTH ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                 : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)};
    VkImage *handle = &world->canvas.images[image];
    VkMemoryRequirements needs;

    TRY(CreateImage, world->device, &info, NULL, handle);
    DO(GetImageMemoryRequirements, world->device, *handle, &needs);
    TRY(BindImageMemory2, world->device, 1,
        &(VkBindImageMemoryInfo){VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, NULL, *handle,
                                 keep_memory(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)});

    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = *handle,
                                  VK_IMAGE_VIEW_TYPE_2D_ARRAY, info.format,
                                  .subresourceRange = whole_of(image)};
    TRY(CreateImageView, world->device, &view, NULL, &world->canvas.views[image]);
}

void create_images(void)
{
    struct canvas *canvas = &world->canvas;

    for (enum image image = 0; image < IMAGES; image++)
        create_image(image);
    canvas->upload =
        create_buffer(VK_BUFFER_USAGE_TRANSFER_SRC_BIT, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    canvas->download =
        create_buffer(VK_BUFFER_USAGE_TRANSFER_DST_BIT, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    canvas->local =
        create_buffer(VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

void destroy_images(void)
{
    struct canvas *canvas = &world->canvas;

    for (enum image image = 0; image < IMAGES; image++) {
        DO(DestroyImageView, world->device, canvas->views[image], NULL);
        DO(DestroyImage, world->device, canvas->images[image], NULL);
    }
    DO(DestroyBuffer, world->device, canvas->upload, NULL);
    DO(DestroyBuffer, world->device, canvas->download, NULL);
    DO(DestroyBuffer, world->device, canvas->local, NULL);
    while (canvas->memory_count)
        DO(FreeMemory, world->device, canvas->memories[--canvas->memory_count], NULL);
}

/* Gives every image the layout that all the other actions expect. */
void play_layouts(void)
{
    for (enum image image = 0; image < IMAGES; image++) {
        VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = ANY_ACCESS, .newLayout = GENERAL,
                                        .image = world->canvas.images[image],
                                        .subresourceRange = whole_of(image)};
        DO(CmdPipelineBarrier, world->recording, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    }
}

/* A barrier between any two commands. */
void play_fence(void)
{
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, ANY_ACCESS, ANY_ACCESS};
    DO(CmdPipelineBarrier, world->recording, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
}

/* Both layers of a color image's first level. */
#define LAYERS                             \
    {                                      \
        VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2 \
    }
#define CORNER  \
    {0},        \
    {           \
        8, 4, 1 \
    }
#define SECOND_FORM(type) VK_STRUCTURE_TYPE_##type##_2, NULL

static void copy_buffer(VkBuffer from, VkBuffer to)
{
    const VkBufferCopy regions[] = {{0, 0, 1000}, {1024, 1024, 24}};
    const VkBufferCopy2 region = {SECOND_FORM(BUFFER_COPY), .size = 1024};

    if (has_word("two"))
        DO(CmdCopyBuffer2, world->recording,
           &(VkCopyBufferInfo2){SECOND_FORM(COPY_BUFFER_INFO), from, to, 1, &region});
    else
        DO(CmdCopyBuffer, world->recording, from, to, 2, regions);
}

static void copy_image(VkImage from, VkImage to)
{
    const VkImageCopy first = {LAYERS, {0}, LAYERS, CORNER};
    const VkImageCopy2 second = {SECOND_FORM(IMAGE_COPY), LAYERS, {0}, LAYERS, CORNER};

    if (has_word("two"))
        DO(CmdCopyImage2, world->recording,
           &(VkCopyImageInfo2){SECOND_FORM(COPY_IMAGE_INFO), from, GENERAL, to, GENERAL, 1,
                               &second});
    else
        DO(CmdCopyImage, world->recording, from, GENERAL, to, GENERAL, 1, &first);
}

static void copy_with_image(VkImage image, bool uploads)
{
    const VkBufferImageCopy first = {0, 0, 0, LAYERS, CORNER};
    const VkBufferImageCopy2 second = {SECOND_FORM(BUFFER_IMAGE_COPY), 0, 0, 0, LAYERS, CORNER};
    VkBuffer upload = world->canvas.upload, download = world->canvas.download;

    if (uploads && has_word("two"))
        DO(CmdCopyBufferToImage2, world->recording,
           &(VkCopyBufferToImageInfo2){SECOND_FORM(COPY_BUFFER_TO_IMAGE_INFO), upload, image,
                                       GENERAL, 1, &second});
    else if (uploads)
        DO(CmdCopyBufferToImage, world->recording, upload, image, GENERAL, 1, &first);
    else if (has_word("two"))
        DO(CmdCopyImageToBuffer2, world->recording,
           &(VkCopyImageToBufferInfo2){SECOND_FORM(COPY_IMAGE_TO_BUFFER_INFO), image, GENERAL,
                                       download, 1, &second});
    else
        DO(CmdCopyImageToBuffer, world->recording, image, GENERAL, download, 1, &first);
}

/* It doubles each side, and turns the image over. */
static void blit(VkImage from, VkImage to)
{
#define BLIT                          \
    LAYERS, {{0}, {8, 4, 1}}, LAYERS, \
    {                                 \
        {0, 8, 0},                    \
        {                             \
            16, 0, 1                  \
        }                             \
    }
    const VkImageBlit first = {BLIT};
    const VkImageBlit2 second = {SECOND_FORM(IMAGE_BLIT), BLIT};

    if (has_word("two"))
        DO(CmdBlitImage2, world->recording,
           &(VkBlitImageInfo2){SECOND_FORM(BLIT_IMAGE_INFO), from, GENERAL, to, GENERAL, 1,
                               &second});
    else
        DO(CmdBlitImage, world->recording, from, GENERAL, to, GENERAL, 1, &first,
           VK_FILTER_NEAREST);
}

static void resolve(VkImage from, VkImage to)
{
    const VkImageResolve first = {LAYERS, {0}, LAYERS, CORNER};
    const VkImageResolve2 second = {SECOND_FORM(IMAGE_RESOLVE), LAYERS, {0}, LAYERS, CORNER};

    if (has_word("two"))
        DO(CmdResolveImage2, world->recording,
           &(VkResolveImageInfo2){SECOND_FORM(RESOLVE_IMAGE_INFO), from, GENERAL, to, GENERAL, 1,
                                  &second});
    else
        DO(CmdResolveImage, world->recording, from, GENERAL, to, GENERAL, 1, &first);
}

/* transfer WHAT [two] */
void play_transfer(void)
{
    const struct canvas *canvas = &world->canvas;
    const VkImageSubresourceRange colors = whole_of(SPARE), depths = whole_of(DEPTH);

    if (has_word("upload"))
        copy_buffer(canvas->upload, canvas->local);
    if (has_word("download"))
        copy_buffer(canvas->local, canvas->download);
    if (has_word("image"))
        copy_image(canvas->images[COLOR], canvas->images[SPARE]);
    if (has_word("to_image") || has_word("from_image"))
        copy_with_image(canvas->images[COLOR], has_word("to_image"));
    if (has_word("blit"))
        blit(canvas->images[COLOR], canvas->images[SPARE]);
    if (has_word("resolve"))
        resolve(canvas->images[SAMPLED], canvas->images[SPARE]);
    if (has_word("update"))
        DO(CmdUpdateBuffer, world->recording, canvas->local, 0, 12, (uint32_t[3]){0});
    if (has_word("fill_rest"))
        DO(CmdFillBuffer, world->recording, canvas->local, 536, VK_WHOLE_SIZE, 0);
    if (has_word("clear_color"))
        DO(CmdClearColorImage, world->recording, canvas->images[SPARE], GENERAL,
           &(VkClearColorValue){0}, 1, &colors);
    if (has_word("clear_depth"))
        DO(CmdClearDepthStencilImage, world->recording, canvas->images[DEPTH], GENERAL,
           &(VkClearDepthStencilValue){0}, 1, &depths);
}
