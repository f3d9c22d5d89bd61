/* Commands that ktrace does not time. It needs to know where they are, and which are timers. */
#include "backend/cuda/streams/ordering.h"
#include "backend/cuda/timer/stopwatch.h"
#include "interpose/cuda/hook.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own. */
#define COMMAND_HOOK(name, stream, holds_queue, parameters, arguments) \
    KT_HOOK(name, parameters, arguments,                               \
            (kt_ordering_before_command_in(stream, holds_queue), real arguments))
#define COMMAND_HOOKS(name, suffix, stream, ...)                            \
    COMMAND_HOOK(name, kt_stream_or(stream, CU_STREAM_LEGACY), __VA_ARGS__) \
    COMMAND_HOOK(name##suffix, kt_stream_or(stream, CU_STREAM_PER_THREAD), __VA_ARGS__)
KT_STREAM_COMMANDS(COMMAND_HOOKS)

#define CAPTURE_HOOK(name, meaning_of_0, parameters, arguments)               \
    KT_HOOK(name, parameters, arguments, __extension__({                      \
                CUstream handle = kt_stream_or(stream, meaning_of_0);         \
                bool was_capturing = kt_ordering_before_capture_call(handle); \
                CUresult result = real arguments;                             \
                kt_ordering_after_capture_call(handle, was_capturing);        \
                result;                                                       \
            }))
#define RECORD_HOOK(name, meaning_of_0, parameters, arguments)                        \
    KT_HOOK(name, parameters, arguments, __extension__({                              \
                CUstream handle = kt_stream_or(stream, meaning_of_0);                 \
                kt_ordering_before_record(event, handle);                             \
                uint64_t called_ns = kt_now_ns();                                     \
                KT_THEN(real arguments, kt_event_recorded(event, handle, called_ns)); \
            }))
#define AWAIT_HOOK(name, meaning_of_0, parameters, arguments)             \
    KT_HOOK(name, parameters, arguments, __extension__({                  \
                CUstream handle = kt_stream_or(stream, meaning_of_0);     \
                kt_ordering_before_command_in(handle, false);             \
                struct kt_stream_point point = kt_event_point(event);     \
                KT_THEN(real arguments, kt_point_awaited(point, handle)); \
            }))
#define QUERY_HOOK(name, meaning_of_0, parameters, arguments)                                \
    KT_HOOK(name, parameters, arguments, __extension__({                                     \
                kt_ordering_before_query();                                                  \
                uint64_t asked_ns = kt_now_ns();                                             \
                KT_THEN(real arguments,                                                      \
                        kt_stream_found_idle(kt_stream_or(stream, meaning_of_0), asked_ns)); \
            }))
/* NOLINTEND(bugprone-macro-parentheses) */

#define BOTH_FORMS(HOOK, name, ...)           \
    HOOK(name, CU_STREAM_LEGACY, __VA_ARGS__) \
    HOOK(name##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

BOTH_FORMS(CAPTURE_HOOK, cuStreamBeginCapture_v2, (CUstream stream, int mode), (stream, mode))
BOTH_FORMS(CAPTURE_HOOK, cuStreamBeginCaptureToGraph,
           (CUstream stream, CUgraph graph, const void *nodes, const void *edges, size_t count,
            int mode),
           (stream, graph, nodes, edges, count, mode))
BOTH_FORMS(CAPTURE_HOOK, cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph))

BOTH_FORMS(RECORD_HOOK, cuEventRecord, (CUevent event, CUstream stream), (event, stream))
BOTH_FORMS(RECORD_HOOK, cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
           (event, stream, flags))

BOTH_FORMS(AWAIT_HOOK, cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
           (stream, event, flags))
BOTH_FORMS(QUERY_HOOK, cuStreamQuery, (CUstream stream), (stream))

KT_HOOK(cuEventQuery, (CUevent event), (event), __extension__({
            struct kt_stream_point point = kt_event_point(event);
            KT_THEN(real(event), kt_point_reached(point));
        }))

KT_HOOK(cuEventCreate, (CUevent * event, unsigned flags), (event, flags),
        KT_THEN(real(event, flags), kt_stopwatch_event_created(*event, flags)))

#define EVENT_DESTROY_HOOK(name)            \
    KT_HOOK(name, (CUevent event), (event), \
            (kt_stopwatch_event_destroying(event), kt_event_destroying(event), real(event)))
EVENT_DESTROY_HOOK(cuEventDestroy)
EVENT_DESTROY_HOOK(cuEventDestroy_v2)

#define ELAPSED_HOOK(name)                                                   \
    KT_HOOK(name, (float *ms, CUevent start, CUevent end), (ms, start, end), \
            KT_THEN(real(ms, start, end), kt_stopwatch_events_read(start, end)))
ELAPSED_HOOK(cuEventElapsedTime)
ELAPSED_HOOK(cuEventElapsedTime_v2)
