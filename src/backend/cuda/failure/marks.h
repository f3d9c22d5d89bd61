/* KTRACE_MARK: the GPU writes to host memory which launch each stream is running. Any thread.
 *
 * A memory operation before the launch writes its number. One after it would hold up the hardware
 * queue, so a stamp clears the number instead, where the GPU has stamps that hold up nothing. */
#pragma once

#include "backend/cuda/streams/stream.h"

/* In place of kt_trail_add(), before any gate. Until kt_marks_end(), the stream's other marked
 * launches wait, so that they run in the order of their numbers. */
struct kt_trail_entry *kt_marks_begin(struct kt_stream *stream, struct kt_shape *shape,
                                      CUgraphExec graph);

/* After the launch and its end stamp, whether or not the driver took it. */
void kt_marks_end(struct kt_stream *stream, struct kt_trail_entry *entry, CUresult result);

/* The number of the marked launch that began last. False when it is known to have ended, or when
 * none has begun. */
bool kt_marks_read(const struct kt_trail *trail, uint64_t *number);
