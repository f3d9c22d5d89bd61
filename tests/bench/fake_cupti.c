/* As much of CUPTI as the referee uses. The stand-in workload tells it what ran. */
#include <cupti.h>
#include <stdbool.h>
#include <string.h>

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemset4 fill;
};

static uint64_t now_ns;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static uint8_t *buffer;
static size_t capacity, used;

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    if (buffer)
        complete(NULL, 0, buffer, capacity, used);
    buffer = NULL;
    used = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t bytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : records;
    *record = (CUpti_Activity *)next;
    return next < records + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* All zero but for its kind. */
static union record *add(CUpti_ActivityKind kind)
{
    static union record unseen;
    size_t max_records;
    if (!enabled[kind])
        return &unseen;
    if (used + sizeof unseen > capacity)
        cuptiActivityFlushAll(0);
    if (!buffer)
        request(&buffer, &capacity, &max_records);
    union record *record = memset(buffer + used, 0, sizeof unseen);
    used += sizeof unseen;
    record->any.kind = kind;
    return record;
}

/* It starts when the last one has ended. The name must stay valid. */
void fake_cupti_saw(const char *name, int duration_ns)
{
    CUpti_ActivityKernel9 *kernel = &add(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)->kernel;
    kernel->name = name;
    kernel->start = now_ns;
    kernel->end = now_ns += (uint64_t)duration_ns;
}

/* From the device to pageable memory, beside the next kernel. */
void fake_cupti_saw_copy(int bytes, int duration_ns)
{
    CUpti_ActivityMemcpy5 *copy = &add(CUPTI_ACTIVITY_KIND_MEMCPY)->copy;
    copy->copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
    copy->srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    copy->dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    copy->bytes = (uint64_t)bytes;
    copy->start = now_ns;
    copy->end = now_ns + (uint64_t)duration_ns;
}

/* After as long a gap. */
void fake_cupti_saw_fill(int bytes, int duration_ns)
{
    CUpti_ActivityMemset4 *fill = &add(CUPTI_ACTIVITY_KIND_MEMSET)->fill;
    fill->bytes = (uint64_t)bytes;
    fill->start = now_ns += (uint64_t)duration_ns;
    fill->end = now_ns += (uint64_t)duration_ns;
}
