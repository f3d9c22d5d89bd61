/* The core lock guards readings and the making of rows. Counting a call never takes it, but a timed
 * launch does: so never hold it for a walk over a table. */
#pragma once

#include <stdbool.h>

void kt_core_lock(void);
bool kt_core_try_lock(void);
void kt_core_unlock(void);
