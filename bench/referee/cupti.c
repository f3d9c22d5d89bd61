/* An independent reading of a CUDA program's kernels, copies and fills, to check ktrace against.
 * It uses CUPTI's activity API, the source that Nsight Systems and the PyTorch profiler read.
 *
 *   CUDA_INJECTION64_PATH=$PWD/libcupti_referee.so REFEREE_OUT=truth.tsv ./app
 *
 * At exit it appends a line for each kernel, each route of copies, and fills: "kernel" or
 * "operation", calls, calls inside graphs, total ns, least ns, bytes and the name. With
 * REFEREE_BUSY set, a last line has "busy", the ns in which any of them ran, and the ns from the
 * first start to the last end. That takes 16 bytes of memory for each call. */
#include <cupti.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 16, BUFFER_BYTES = 8 << 20 };

static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,
};

struct interval {
    uint64_t start_ns, end_ns;
};

/* What one of CUPTI's records says. A batch of copies may share one. */
struct call {
    const char *name;
    bool is_operation, in_graph;
    struct interval interval;
    uint64_t count, bytes;
};

static struct row {
    char *name;
    bool is_operation;
    uint64_t calls, in_graphs, total_ns, min_ns, bytes;
} rows[SLOTS];
static struct interval *intervals;
static size_t interval_count, interval_room;
static bool keeps_intervals;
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

static void keep_interval(struct interval interval)
{
    if (interval_count == interval_room) {
        interval_room = 2 * interval_room + 1024;
        intervals = realloc(intervals, interval_room * sizeof *intervals);
        require(intervals != NULL, "hold another interval");
    }
    intervals[interval_count++] = interval;
}

static void add_call(struct call call)
{
    struct row *row = row_for(call.name);
    uint64_t duration_ns = call.interval.end_ns - call.interval.start_ns;
    if (row->calls == 0 || duration_ns < row->min_ns)
        row->min_ns = duration_ns;
    row->is_operation = call.is_operation;
    row->calls += call.count;
    row->in_graphs += call.in_graph ? call.count : 0;
    row->total_ns += duration_ns;
    row->bytes += call.bytes;
    if (keeps_intervals)
        keep_interval(call.interval);
}

static const char *route_of(const CUpti_ActivityMemcpy5 *copy)
{
    bool pageable = copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                    copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;

    switch (copy->copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return pageable ? "copy host-to-device (pageable)" : "copy host-to-device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return pageable ? "copy device-to-host (pageable)" : "copy device-to-host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "copy host-to-host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "copy peer";
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
        return "copy unknown";
    default:
        return "copy device-to-device";
    }
}

static uint64_t copies_in(const CUpti_ActivityMemcpy5 *copy)
{
#if CUPTI_API_VERSION >= 26
    uint64_t count = ((const CUpti_ActivityMemcpy6 *)copy)->copyCount;
    return count ? count : 1;
#else
    (void)copy;
    return 1;
#endif
}

#define OPERATION(name, record, count) \
    ((struct call){                    \
        name, true, (record)->graphId, {(record)->start, (record)->end}, count, (record)->bytes})

static void add_record(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)record;
    const CUpti_ActivityMemset4 *fill = (const void *)record;

    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        add_call(
            (struct call){kernel->name, false, kernel->graphId, {kernel->start, kernel->end}, 1});
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        add_call(OPERATION(route_of(copy), copy, copies_in(copy)));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        add_call(OPERATION("copy peer", peer_copy, 1));
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        add_call(OPERATION("fill", fill, 1));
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
        add_record(record);
    pthread_mutex_unlock(&lock);
    free(buffer);
}

void referee_enable(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        require(cuptiActivityEnable(kinds[i]) == CUPTI_SUCCESS, "start");
}

void referee_disable(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        require(cuptiActivityDisable(kinds[i]) == CUPTI_SUCCESS, "pause");
}

static int compare_starts(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void save_busy_time(FILE *out)
{
    uint64_t busy_ns = 0, reached_ns = 0;

    qsort(intervals, interval_count, sizeof *intervals, compare_starts);
    for (const struct interval *each = intervals; each < intervals + interval_count; each++) {
        if (each->end_ns <= reached_ns)
            continue;
        busy_ns += each->end_ns - (each->start_ns > reached_ns ? each->start_ns : reached_ns);
        reached_ns = each->end_ns;
    }
    fprintf(out, "busy\t%" PRIu64 "\t%" PRIu64 "\n", busy_ns, reached_ns - intervals->start_ns);
    interval_count = 0;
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
        fprintf(out, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\n",
                row->is_operation ? "operation" : "kernel", row->calls, row->in_graphs,
                row->total_ns, row->min_ns, row->bytes, row->name);
        *row = (struct row){.name = row->name};
    }
    if (interval_count)
        save_busy_time(out);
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
    keeps_intervals = getenv("REFEREE_BUSY");
    require(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer) == CUPTI_SUCCESS, "register");
    referee_enable();
    require(atexit(save_at_exit) == 0, "arrange to save at exit");
    return 1;
}
