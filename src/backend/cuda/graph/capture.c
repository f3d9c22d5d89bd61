#include "backend/cuda/graph/capture.h"

#include "backend/attribution/origins/memo.h"
#include "backend/attribution/origins/origin.h"
#include "base/hash.h"

static KT_THREAD_LOCAL uint64_t history;

/* The handle may go to another node once its graph is destroyed. */
static uint64_t key_of(CUgraphNode node, const struct kt_dims *dims)
{
    return kt_hash(dims, sizeof *dims, (uintptr_t)node);
}

/* The stream's next node would depend on just the one that was added last. */
static CUgraphNode last_node(CUstream stream)
{
    const CUgraphNode *nodes = NULL;
    const CUgraphEdgeData *edges;
    size_t count = 0;
    int status;

    bool answered =
        kt_driver.cuStreamGetCaptureInfo_v3
            ? KT_CALL(cuStreamGetCaptureInfo_v3, stream, &status, NULL, NULL, &nodes, &edges,
                      &count)
            : KT_CALL(cuStreamGetCaptureInfo_v2, stream, &status, NULL, NULL, &nodes, &count);
    return answered && count == 1 ? nodes[0] : NULL;
}

void kt_capture_launched(CUstream stream, CUfunction function, const struct kt_dims *dims)
{
    KT_KEEP_ERRNO;
    uint64_t began_ns = kt_now_ns(), launch = kt_hash(dims, sizeof *dims, (uintptr_t)function);
    uint32_t origin = kt_origin_of_capture(launch, history);
    if (!origin)
        return;

    CUgraphNode node = last_node(stream);
    if (node)
        kt_memo_put(key_of(node, dims), origin);
    history = kt_history_after(history, launch);
    kt_budget_charge_fixed((double)(kt_now_ns() - began_ns));
}

uint32_t kt_capture_origin(CUgraphNode node, const struct kt_dims *dims)
{
    return kt_memo_get(key_of(node, dims));
}
