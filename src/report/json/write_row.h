/* Writes a kernel or an operation, and the other members that hold statistics or rates. */
#pragma once

#include "report/json/emit.h"
#include "report/view.h"

/* Of a view by kernel. False when there is no memory. */
bool kt_write_row(struct kt_emitter *json, const struct kt_view *view, const struct kt_row *row);

/* The member "shapes". */
void kt_write_shapes(struct kt_emitter *json, const struct kt_kernel_row *kernel,
                     const struct kt_device *device);

/* The declared work of one kernel, or with NULL of the whole device. */
void kt_write_declared(struct kt_emitter *json, const struct kt_profile *profile,
                       const struct kt_kernel_row *kernel, uint32_t device);

void kt_write_frames(struct kt_emitter *json, const struct kt_stats *frames);
