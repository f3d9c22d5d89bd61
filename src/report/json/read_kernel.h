/* Each fills a result that starts all zero, and that the caller frees even after a fault. */
#pragma once

#include "core/model/profile.h"
#include "report/json/fields.h"

void kt_read_stats(const struct kt_place *object, struct kt_stats *stats);
enum kt_api kt_read_api(struct kt_place place, char **unknown);

/* A kernel's sites one by one, and then the rest of it. These leave indices unchecked, since what
 * they point to may come later in the file. */
void kt_read_site(const struct kt_place *element, struct kt_kernel_row *kernel);
void kt_read_kernel(const struct kt_place *object, bool is_operation, struct kt_kernel_row *kernel);
