/* As much of CUPTI as the referee uses. The stand-in workload tells it what ran. */
#include <cupti.h>
#include <stdbool.h>
#include <string.h>

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool enabled;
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
    enabled = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    enabled = enabled && kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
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
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : records;
    *record = (CUpti_Activity *)next;
    return next < records + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* The name must stay valid. */
void fake_cupti_saw(const char *name, int duration_ns)
{
    CUpti_ActivityKernel9 kernel = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name, .end = (uint64_t)duration_ns};
    size_t max_records;
    if (!enabled)
        return;
    if (used + sizeof kernel > capacity)
        cuptiActivityFlushAll(0);
    if (!buffer)
        request(&buffer, &capacity, &max_records);
    memcpy(buffer + used, &kernel, sizeof kernel);
    used += sizeof kernel;
}
