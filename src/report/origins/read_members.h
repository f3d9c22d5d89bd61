/* Reads origins from a JSON report. The caller frees what these fill, even after a fault. */
#pragma once

#include "core/model/profile.h"
#include "report/json/fields.h"

/* One element of the report's "origins", and one of a row's. */
void kt_read_origin(const struct kt_place *object, struct kt_profile *profile);
void kt_read_row_origin(const struct kt_place *element, struct kt_kernel_row *row);

/* Once the whole file is read. `key` and `index` say where the row stands in it. */
bool kt_check_origins(const struct kt_profile *profile, struct kt_error *error);
bool kt_check_row_origins(const struct kt_profile *profile, const struct kt_kernel_row *row,
                          const char *key, size_t index, struct kt_error *error);
