/* An independent reading of a CUDA program's kernels, to check ktrace against. It uses CUPTI's
 * activity API, the source that Nsight Systems and the PyTorch profiler read.
 *
 *   CUDA_INJECTION64_PATH=$PWD/libcupti_referee.so REFEREE_OUT=truth.tsv ./app
 *
 * It appends a line for each kernel at exit: calls, calls inside graphs, total ns, least ns and the
 * mangled name. */
#include <cupti.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 16, BUFFER_BYTES = 8 << 20 };

static struct row {
    char *name;
    uint64_t calls, in_graphs, total_ns, min_ns;
} rows[SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A referee that missed something would mislead, so every failure is fatal. */
static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "CUPTI referee: could not %s\n", what);
        abort();
    }
}

static struct row *row_for(const char *name)
{
    static size_t used;
    unsigned hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    while (rows[hash % SLOTS].name && strcmp(rows[hash % SLOTS].name, name) != 0)
        hash++;
    struct row *row = &rows[hash % SLOTS];
    if (!row->name) {
        row->name = strdup(name);
        require(row->name && ++used < SLOTS, "hold another kernel");
    }
    return row;
}

static void add_call(const CUpti_ActivityKernel9 *kernel)
{
    struct row *row = row_for(kernel->name);
    uint64_t duration_ns = kernel->end - kernel->start;
    if (row->calls++ == 0 || duration_ns < row->min_ns)
        row->min_ns = duration_ns;
    row->in_graphs += kernel->graphId != 0;
    row->total_ns += duration_ns;
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = aligned_alloc(8, BUFFER_BYTES);
    require(*buffer != NULL, "allocate a buffer");
    *size = BUFFER_BYTES;
    *max_records = 0;
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    pthread_mutex_lock(&lock);
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            add_call((const CUpti_ActivityKernel9 *)record);
    pthread_mutex_unlock(&lock);
    free(buffer);
}

void referee_enable(void)
{
    require(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS, "start");
}

void referee_disable(void)
{
    require(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS, "pause");
}

/* Appends what ran since the last call to the file, or to stderr for NULL. The GPU must be idle. */
void referee_save(const char *path)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    FILE *out = path ? fopen(path, "a") : stderr;
    require(out != NULL, "open its output file");

    pthread_mutex_lock(&lock);
    for (struct row *row = rows; row < rows + SLOTS; row++) {
        if (!row->calls)
            continue;
        fprintf(out, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\n", row->calls,
                row->in_graphs, row->total_ns, row->min_ns, row->name);
        *row = (struct row){.name = row->name};
    }
    pthread_mutex_unlock(&lock);
    require(!path || fclose(out) == 0, "write its output file");
}

static void save_at_exit(void)
{
    referee_save(getenv("REFEREE_OUT"));
}

/* The driver calls this from cuInit. */
int InitializeInjection(void)
{
    require(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer) == CUPTI_SUCCESS, "register");
    referee_enable();
    require(atexit(save_at_exit) == 0, "arrange to save at exit");
    return 1;
}
