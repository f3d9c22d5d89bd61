/* Changes to a row's readings, and how a snapshot reads them without the core lock. A change to the
 * kernel that is being copied is put off, so that no launch waits for a report's thread, which may
 * have lost its core. */
#pragma once

#include "core/live/rows.h"

enum { KT_MAX_DEFERRED_CHANGES = 4096 };

struct kt_row_reading {
    uint64_t ns;
    double weight, launch_ns;
    bool warm_up;
    uint32_t origin;
    bool may_compile;
};

struct kt_change {
    enum { KT_CHANGE_READING, KT_CHANGE_LOST, KT_CHANGE_WORK } kind;
    struct kt_cell *cell;
    union {
        struct kt_row_reading reading;
        struct kt_work work;
    };
};

/* Takes the core lock, once there is room to put off one more change. */
void kt_changes_lock(void);
/* After that, and at most once before kt_core_unlock(). */
void kt_change_make(const struct kt_change *change);

/* With the core lock, and no copy under way. Each deals with the changes that were put off. */
void kt_changes_apply(void);
void kt_changes_drop(void);

/* Between these, the readings of the kernel, its shapes and its cells hold still. For one thread at
 * a time, without the core lock. Keep it short: the room for changes is limited. */
void kt_copy_begin(const struct kt_kernel *kernel);
void kt_copy_end(void);
