/* The calls that copy or fill memory. */
#include "backend/cuda/copy/copy.h"
#include "interpose/cuda/hook.h"

/* What abi_copies.h says that a call moves. */
#define BATCH(add, ...) add(&call.batch, __VA_ARGS__)
#define ONE(transfer) BATCH(kt_batch_add, transfer)
#define COPY(to, from) ONE(kt_transfer_copy(to, from, bytes))
#define FILL(elements) ONE(kt_transfer_fill(sizeof value *(elements)))

#define IS_SYNCHRONOUS_ptds true
#define IS_SYNCHRONOUS_ptsz false

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own. */
#define COPY_HOOK(name, stream, is_synchronous, parameters, arguments, moves) \
    KT_HOOK(name, parameters, arguments, __extension__({                      \
                struct kt_copy_call call;                                     \
                if (kt_copy_call_prepare(&call, stream)) {                    \
                    moves;                                                    \
                    kt_copy_call_begin(&call, is_synchronous);                \
                }                                                             \
                CUresult result = real arguments;                             \
                kt_copy_call_end(&call, result);                              \
                result;                                                       \
            }))
#define COPY_HOOKS(name, suffix, stream, ...)                                                    \
    COPY_HOOK(name, kt_stream_or(stream, CU_STREAM_LEGACY), IS_SYNCHRONOUS##suffix, __VA_ARGS__) \
    COPY_HOOK(name##suffix, kt_stream_or(stream, CU_STREAM_PER_THREAD), IS_SYNCHRONOUS##suffix,  \
              __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
KT_COPY_COMMANDS(COPY_HOOKS)
