/* Finds the outline of a disc in a speckled image, with five compute shaders. It knows nothing of
 * ktrace: the names and labels are plain VK_EXT_debug_utils. */
#include "gpu.h"

#include "blur.h"
#include "grayscale.h"
#include "median.h"
#include "sobel.h"
#include "threshold.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 512, LOCAL_SIZE = 16, RADIUS = 200, FRAMES = 20 };
enum kernel { GRAYSCALE, MEDIAN, BLUR, SOBEL, THRESHOLD, KERNEL_COUNT };

struct pipeline {
    struct gpu gpu;
    VkPipeline kernels[KERNEL_COUNT];
    struct gpu_buffer photo, ping, pong;
    VkDescriptorSet photo_to_ping, ping_to_pong, pong_to_ping;
};

static uint32_t pixels[SIZE][SIZE];

static double distance_from_rim(int x, int y)
{
    return hypot(x - SIZE / 2.0, y - SIZE / 2.0) - RADIUS;
}

static void draw_disc(void)
{
    for (int y = 0; y < SIZE; y++) {
        for (int x = 0; x < SIZE; x++) {
            bool speck = (x * 7 + y * 13) % 97 == 0;
            pixels[y][x] = (distance_from_rim(x, y) < 0) != speck ? 0x40d0ff : 0x301810;
        }
    }
}

/* The rim must be marked, and nothing far from it. */
static int count_wrong_pixels(void)
{
    int wrong = 0;
    for (int y = 0; y < SIZE; y++) {
        for (int x = 0; x < SIZE; x++) {
            double distance = fabs(distance_from_rim(x, y));
            wrong += pixels[y][x] ? distance > 4 : distance < 0.5;
        }
    }
    return wrong;
}

static void create_pipeline(struct pipeline *pipeline)
{
    struct gpu *gpu = &pipeline->gpu;
    gpu_open(gpu);
#define KERNEL(name) gpu_kernel_create(gpu, #name, name##_spirv, sizeof name##_spirv)
    pipeline->kernels[GRAYSCALE] = KERNEL(grayscale);
    pipeline->kernels[MEDIAN] = KERNEL(median);
    pipeline->kernels[BLUR] = KERNEL(blur);
    pipeline->kernels[SOBEL] = KERNEL(sobel);
    pipeline->kernels[THRESHOLD] = KERNEL(threshold);

    struct gpu_buffer photo = pipeline->photo = gpu_buffer_create(gpu, sizeof pixels);
    struct gpu_buffer ping = pipeline->ping = gpu_buffer_create(gpu, sizeof pixels);
    struct gpu_buffer pong = pipeline->pong = gpu_buffer_create(gpu, sizeof pixels);
    pipeline->photo_to_ping = gpu_bind(gpu, (struct gpu_buffer[]){photo, ping}, 2);
    pipeline->ping_to_pong = gpu_bind(gpu, (struct gpu_buffer[]){ping, pong}, 2);
    pipeline->pong_to_ping = gpu_bind(gpu, (struct gpu_buffer[]){pong, ping}, 2);
}

static void destroy_pipeline(struct pipeline *pipeline)
{
    struct gpu *gpu = &pipeline->gpu;
    for (int i = 0; i < KERNEL_COUNT; i++)
        gpu_kernel_destroy(gpu, pipeline->kernels[i]);
    gpu_buffer_destroy(gpu, pipeline->photo);
    gpu_buffer_destroy(gpu, pipeline->ping);
    gpu_buffer_destroy(gpu, pipeline->pong);
    gpu_close(gpu);
}

/* Only the blur reads the direction. */
static void record_stage(struct pipeline *pipeline, enum kernel kernel, VkDescriptorSet buffers,
                         bool vertical)
{
    int32_t size_and_direction[] = {SIZE, SIZE, !vertical, vertical};
    gpu_dispatch(&pipeline->gpu, &(struct gpu_dispatch){
                                     .kernel = pipeline->kernels[kernel],
                                     .buffers = buffers,
                                     .groups = {SIZE / LOCAL_SIZE, SIZE / LOCAL_SIZE},
                                     .push = size_and_direction,
                                     .push_bytes = sizeof size_and_direction,
                                 });
    gpu_barrier(&pipeline->gpu);
}

static void record_frame(struct pipeline *pipeline)
{
    struct gpu *gpu = &pipeline->gpu;
    gpu_begin(gpu);

    gpu_push_label(gpu, "clean up");
    record_stage(pipeline, GRAYSCALE, pipeline->photo_to_ping, false);
    record_stage(pipeline, MEDIAN, pipeline->ping_to_pong, false);
    record_stage(pipeline, BLUR, pipeline->pong_to_ping, false);
    record_stage(pipeline, BLUR, pipeline->ping_to_pong, true);
    gpu_pop_label(gpu);

    gpu_push_label(gpu, "find edges");
    record_stage(pipeline, SOBEL, pipeline->pong_to_ping, false);
    record_stage(pipeline, THRESHOLD, pipeline->ping_to_pong, false);
    gpu_pop_label(gpu);

    gpu_end(gpu);
}

int main(void)
{
    struct pipeline pipeline;
    create_pipeline(&pipeline);
    draw_disc();
    gpu_upload(&pipeline.gpu, pipeline.photo, pixels);

    record_frame(&pipeline);
    for (int frame = 0; frame < FRAMES; frame++)
        gpu_submit(&pipeline.gpu);

    gpu_download(&pipeline.gpu, pipeline.pong, pixels);
    int wrong = count_wrong_pixels();
    printf("%d frames of %dx%d on %s: %d wrong pixels\n", FRAMES, SIZE, SIZE,
           pipeline.gpu.properties.deviceName, wrong);
    destroy_pipeline(&pipeline);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
