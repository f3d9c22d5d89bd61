/* Multiplies matrices in tiles, on the CPU and on the GPU, and tells ktrace how much work each tile
 * is. It prints GFLOP/s by its own stopwatch, beside what ktrace makes of the same work.
 *
 *     ktrace run -- matmul [GPU_SIZE [CPU_SIZE]] */
#include "gpu.h"
#include "multiply.h"

#include <ktrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MICRO = 64, MIDI = 128, MACRO = 256, BLOCK = 16, LARGEST_SIZE = 8192 };
enum { ROUNDS = 4, GPU_TILES = 2 /* Along each side. */ };

struct matrices {
    size_t size;
    float *a, *b, *c;
};

static const struct tiling {
    const char *name;
    size_t side;
    enum ktrace_level level;
} cpu_tilings[] = {
    {"cpu macro tile", MACRO, KTRACE_MACRO},
    {"cpu midi tile", MIDI, KTRACE_MIDI},
    {"cpu micro tile", MICRO, KTRACE_MICRO},
};
enum { TILINGS = sizeof cpu_tilings / sizeof *cpu_tilings };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void fail(const char *message)
{
    fprintf(stderr, "matmul: %s\n", message);
    exit(1);
}

/* Small whole numbers, so that every order of summing gives the same result. */
static struct matrices make_matrices(size_t size)
{
    size_t count = size * size;
    float *all = calloc(3 * count, sizeof *all);
    if (!all)
        fail("out of memory");
    for (size_t i = 0; i < 2 * count; i++)
        all[i] = (float)(i * i % 11) - 5;
    return (struct matrices){size, all, all + count, all + 2 * count};
}

static void check_diagonal(const struct matrices *m)
{
    for (size_t i = 0; i < m->size; i++) {
        float sum = 0;
        for (size_t k = 0; k < m->size; k++)
            sum += m->a[i * m->size + k] * m->b[k * m->size + i];
        if (sum != m->c[i * m->size + i])
            fail("the product is wrong");
    }
}

/* A square tile of C, from a strip of A and a strip of B. */
static struct ktrace_work tile_work(size_t side, size_t size, enum ktrace_level level)
{
    double elements = (double)(side * side);
    return (struct ktrace_work){
        .elements = elements,
        .flops = 2 * elements * (double)size,
        .bytes = sizeof(float) * (elements + 2 * (double)(side * size)),
        .level = level,
    };
}

static void print_rates(const char *name, size_t size, double stopwatch_ns)
{
    double flops = 2.0 * ROUNDS * (double)size * (double)size * (double)size;
    struct ktrace_row rows[TILINGS + 1];
    size_t count = ktrace_snapshot(rows, TILINGS + 1, sizeof *rows);

    printf("%-14s  stopwatch %9.3f GFLOP/s", name, flops / stopwatch_ns);
    for (size_t i = 0; i < count && i <= TILINGS; i++)
        if (strcmp(rows[i].name, name) == 0 && rows[i].total_ns > 0)
            printf("  ktrace %9.3f GFLOP/s", rows[i].flops / rows[i].total_ns);
    putchar('\n');
}

static void multiply_tile(const struct matrices *m, size_t top, size_t left, size_t side)
{
    for (size_t row = top; row < top + side; row++) {
        float *restrict c = &m->c[row * m->size + left];
        memset(c, 0, side * sizeof *c);
        for (size_t k = 0; k < m->size; k++) {
            const float a = m->a[row * m->size + k], *restrict b = &m->b[k * m->size + left];
            for (size_t column = 0; column < side; column++)
                c[column] += a * b[column];
        }
    }
}

static void run_on_cpu(const struct matrices *m, const struct tiling *tiling)
{
    struct ktrace_work work = tile_work(tiling->side, m->size, tiling->level);
    size_t tiles = m->size / tiling->side;

    double started_ns = now_ns();
    for (size_t i = 0; i < ROUNDS * tiles * tiles; i++) {
        uint64_t timer = ktrace_timer_start();
        multiply_tile(m, i / tiles % tiles * tiling->side, i % tiles * tiling->side, tiling->side);
        ktrace_timer_stop(timer, tiling->name, &work);
    }
    print_rates(tiling->name, m->size, now_ns() - started_ns);
    check_diagonal(m);
}

static void record_products(struct gpu *gpu, struct gpu_dispatch dispatch, uint32_t size,
                            uint32_t rounds)
{
    uint32_t side = size / GPU_TILES;
    struct ktrace_work work = tile_work(side, size, KTRACE_MACRO);

    dispatch.groups[0] = dispatch.groups[1] = (uint32_t)ktrace_workgroups(side, BLOCK);
    gpu_begin(gpu);
    for (uint32_t i = 0; i < rounds * GPU_TILES * GPU_TILES; i++) {
        uint32_t tile[] = {size, i / GPU_TILES % GPU_TILES * side, i % GPU_TILES * side};
        dispatch.push = tile;
        dispatch.push_bytes = sizeof tile;
        ktrace_declare_work(&work);
        gpu_dispatch(gpu, &dispatch);
        gpu_barrier(gpu);
    }
    gpu_end(gpu);
}

static void run_on_gpu(struct gpu *gpu, const struct matrices *m)
{
    static const char name[] = "gpu macro tile";
    struct gpu_buffer buffers[3];

    for (int i = 0; i < 3; i++)
        buffers[i] = gpu_buffer_create(gpu, m->size * m->size * sizeof(float));
    gpu_upload(gpu, buffers[0], m->a);
    gpu_upload(gpu, buffers[1], m->b);
    struct gpu_dispatch dispatch = {
        .kernel = gpu_kernel_create(gpu, name, multiply_spirv, sizeof multiply_spirv),
        .buffers = gpu_bind(gpu, buffers, 3),
    };

    /* A driver may compile the shader in its first dispatch, so leave that out. */
    record_products(gpu, dispatch, (uint32_t)m->size, 1);
    gpu_submit(gpu);
    ktrace_reset();

    record_products(gpu, dispatch, (uint32_t)m->size, ROUNDS);
    double started_ns = now_ns();
    gpu_submit(gpu);
    print_rates(name, m->size, now_ns() - started_ns);

    gpu_download(gpu, buffers[2], m->c);
    check_diagonal(m);
    gpu_kernel_destroy(gpu, dispatch.kernel);
    for (int i = 0; i < 3; i++)
        gpu_buffer_destroy(gpu, buffers[i]);
}

static size_t parse_size(const char *text)
{
    char *end;
    size_t size = strtoul(text, &end, 10);
    if (*end || !size || size % MACRO || size > LARGEST_SIZE)
        fail("a size is a multiple of 256, up to 8192");
    return size;
}

int main(int argc, char **argv)
{
    size_t gpu_size = argc > 1 ? parse_size(argv[1]) : 0;
    size_t cpu_size = argc > 2 ? parse_size(argv[2]) : 512;
    struct gpu gpu;

    gpu_open(&gpu);
    if (!gpu_size)
        gpu_size = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 256 : 4096;
    struct matrices m = make_matrices(gpu_size);
    ktrace_push("on the GPU");
    run_on_gpu(&gpu, &m);
    ktrace_pop();
    free(m.a);
    gpu_close(&gpu);

    m = make_matrices(cpu_size);
    for (size_t i = 0; i < TILINGS; i++)
        run_on_cpu(&m, &cpu_tilings[i]);
    free(m.a);
    return 0;
}
