/* Streams, events and capture. */
#pragma once

#include "driver/engine.h"

typedef LIST(CUgraphNode) node_list;

struct capture;
struct content;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): what is written keeps its own line. */
struct CUstream_st {
    struct object object;
    bool blocking;
    CUcontext green; /* Its object's context is then the primary one. */
    unsigned number; /* Chooses its queue. */
    uint64_t owner;  /* The thread whose per-thread stream this is, or 0. */
    _Atomic CUstreamCaptureStatus capture_status;
    struct capture *capture;
    _Alignas(64) node_list captured_tail;
    struct operation *tail;
    struct operation *trigger; /* Of its last kernel, if that comes before its end. */
    /* The last work of a stream that was destroyed before this one was made. On an H100, a
     * programmatic launch in the successor can wait for it. */
    struct operation *inherited;
    enum step last_kernel; /* STEP_NOTHING once other work has followed it. */
    bool on_copy_engine;   /* That ran its last work, and takes its events and waits too. */
};

struct CUevent_st {
    struct object object;
    bool timed, captured;
    struct operation *record;
    struct capture *capture; /* While the capture in which it was recorded goes on. */
    node_list captured_tail;
};

struct queue *queue_of(CUcontext context, size_t number);
/* Later commands follow this operation, which is not submitted yet. */
void queue_hold(struct queue *queue, struct operation *until);
/* The command takes a place until it is over. */
void queue_add(struct queue *queue, struct operation *command);
void queue_wait_for_room(struct queue *queue);

/* For how long a command holds up its queue. */
enum hold {
    HOLD_NEVER,
    HOLD_FOR_EARLIER, /* Until the operation that it names has ended. */
    HOLD_TO_START,    /* Until that and its stream's work have. */
    HOLD_TO_END,
    HOLD_ON_COPY_ENGINE, /* It is in no such queue, and waits for none. */
};

CUstream stream_new(CUcontext context, bool blocking);
void stream_free(CUstream stream);
/* The home context of a stream, or of a special handle. Needs no lock. */
CUresult stream_context(CUstream stream, CUcontext *context);
/* Replaces a special handle by the stream that it stands for. */
CUresult stream_resolve(CUstream *stream);
/* The same, for a stream that is about to take work. */
CUresult stream_open(CUstream *stream);
/* Needs no lock. */
CUresult stream_capture_status(CUstream stream, CUstreamCaptureStatus *status);
/* Spends the host's time on a command, and waits until its queue has room for it. */
void stream_prepare(CUstream stream, uint64_t host_ns);
/* The new operation, which also follows `earlier`, becomes the stream's tail. */
void stream_enqueue(CUstream stream, const struct work *work, enum hold hold,
                    struct operation *earlier);
CUresult stream_synchronize(CUstream stream);

/* For a call that the capture modes may forbid: breaks the captures that do. */
CUresult capture_check_unsafe(void);
/* Each breaks the captures in its way, and returns the error for that. */
CUresult capture_forbid(struct capture *capture, CUresult error);
CUresult capture_forbid_in(CUcontext context);
CUresult capture_forbid_blocking(CUcontext context);

CUresult capture_add(CUstream stream, const struct content *content, bool programmatic);
CUresult capture_record(CUstream stream, CUevent event);
CUresult capture_wait(CUstream stream, CUevent event);
