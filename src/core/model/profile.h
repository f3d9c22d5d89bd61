/* A profile as plain data: what a snapshot gives, reports write and the JSON reader restores.
 * It owns every string and array in it, all from malloc. Names may hold any byte but NUL. */
#pragma once

#include "core/model/activity.h"
#include "core/model/failure.h"
#include "core/model/origins.h"
#include "core/model/stats.h"

/* An unknown API or kind stands for any word that a later ktrace stored in a report. */
enum kt_api { KT_API_CUDA, KT_API_VULKAN, KT_API_CPU, KT_API_UNKNOWN, KT_API_COUNT };

enum kt_kind {
    KT_KIND_KERNEL,
    KT_KIND_GRAPH, /* A CUDA graph timed whole. */
    KT_KIND_GROUP, /* Vulkan dispatches timed together, to keep their overlap. */
    KT_KIND_OTHER, /* Every kernel past the limit. */
    KT_KIND_COPY,
    KT_KIND_FILL,
    KT_KIND_PASS, /* A Vulkan render pass. */
    KT_KIND_RAYS, /* Tracing rays, or building what they are traced against. */
    KT_KIND_UNKNOWN,
    KT_KIND_UNKNOWN_OPERATION,
    KT_KIND_COUNT,
};

/* All that differs by API, and by kind of row. A key is the word that JSON stores. */
extern const struct kt_api_traits {
    const char *key, *title;
    const char *lane; /* What its work runs in, one call after another. */
    bool on_gpu;
} kt_apis[KT_API_COUNT];

extern const struct kt_kind_traits {
    const char *key;
    bool has_family;   /* Its name is one function's, which may be an instance of a template. */
    bool is_operation; /* It is no kernel, and JSON stores it apart from those. */
    bool has_bytes, has_draws; /* What its row's `amount` counts. */
} kt_kinds[KT_KIND_COUNT];

enum kt_direction {
    KT_DIRECTION_NONE, /* Not a copy, or a word that a later ktrace stored. */
    KT_HOST_TO_DEVICE,
    KT_DEVICE_TO_HOST,
    KT_DEVICE_TO_DEVICE,
    KT_PEER,
    KT_DIRECTION_COUNT,
};

/* As JSON stores them; NULL for KT_DIRECTION_NONE. */
extern const char *const kt_direction_names[KT_DIRECTION_COUNT];

struct kt_route {
    enum kt_direction direction;
    bool pageable; /* The host's end is not pinned, so the driver copies through a buffer. */
};

/* Whether the program declared the work of a call, and at which tile level. */
enum kt_level {
    KT_LEVEL_UNDECLARED,
    KT_LEVEL_WHOLE,
    KT_LEVEL_MACRO,
    KT_LEVEL_MIDI,
    KT_LEVEL_MICRO,
    KT_LEVEL_COUNT,
};

/* Lower-case words, as JSON stores them. */
extern const char *const kt_level_names[KT_LEVEL_COUNT];

struct kt_device {
    enum kt_api api;
    char *name;
    char *driver;                  /* Its version, for people; may be NULL. */
    char *method;                  /* How it was timed, in a few words; may be NULL. */
    double offset_ns;              /* The timer's own cost, already taken off each reading. */
    uint32_t multiprocessors;      /* 0 when unknown. */
    double peak_gflops, peak_gbps; /* From the user or the device; 0 when unknown. */
    char *unknown_api;             /* The stored word for KT_API_UNKNOWN, else NULL. */
};

enum kt_shape_flag {
    KT_SHAPE_INDIRECT = 1 << 0, /* The grid is in GPU memory, so it is unknown. */
    KT_SHAPE_GROUPED = 1 << 1,  /* Its calls are timed only within a graph's or a group's row. */
    KT_SHAPE_OTHER = 1 << 2,    /* Every shape past the limit. */
    KT_SHAPE_SIZED = 1 << 3,    /* It has a size in bytes in place of a grid. */
};

enum { KT_SHAPE_FLAG_COUNT = 4 };
/* The word that JSON stores for each bit of enum kt_shape_flag. */
extern const char *const kt_shape_flag_names[KT_SHAPE_FLAG_COUNT];

/* Hashed as bytes, so it has no padding. A direct dispatch with 0 in its grid is empty. */
struct kt_dims {
    uint32_t grid[3];
    uint32_t block[3];     /* The local size in Vulkan; 0 when unknown. */
    uint32_t shared_bytes; /* Dynamic shared memory. */
    uint32_t flags;
};

/* The shape of a copy or a fill. Sizes within about 3% share one, since they cost the same. */
struct kt_dims kt_dims_of_bytes(uint64_t bytes);
uint64_t kt_dims_bytes(const struct kt_dims *dims);

struct kt_shape_row {
    struct kt_dims dims;
    struct kt_stats stats;
    double occupancy; /* Theoretical, 0 to 1; 0 when unknown. */
};

/* The work that the program declared, summed over calls. 0 means not given. */
struct kt_work {
    double elements, flops, bytes, cache_misses;
};

void kt_work_add(struct kt_work *sum, const struct kt_work *work);

/* Where a call came from. Hashed as bytes. */
struct kt_site {
    uint32_t scope; /* Index of the innermost scope, which is the call's tag; 0 is untagged. */
    uint32_t stack; /* Index of the innermost stack frame; 0 is no stack. */
    uint32_t level; /* An enum kt_level. */
    uint32_t zero;  /* At 12 bytes, GCC passes this through the stack and stalls each launch. */
};

struct kt_site_row {
    struct kt_site site;
    uint64_t calls;
    double total_ns;
    struct kt_work work;
};

struct kt_resources {
    bool known;
    uint32_t registers, static_shared_bytes, local_bytes;
};

/* A kernel's total in each rank that timed it. All zero in a profile that is not a merge. */
struct kt_spread {
    struct kt_moments totals; /* Its weight is the number of those ranks. */
    double min_ns, max_ns;
    uint32_t fastest, slowest; /* Indices into the profile's ranks. */
};

struct kt_kernel_row {
    char *name;    /* Readable, in full. */
    char *symbol;  /* As the driver or program gave it. */
    char *id;      /* With the API and the device, the same in every run of the same code. */
    char *backend; /* What the program said that a CPU row ran on; may be NULL. */
    enum kt_api api;
    enum kt_kind kind;
    char *unknown_api, *unknown_kind; /* The stored word for an unknown one, else NULL. */
    uint32_t device;
    struct kt_resources resources;
    uint32_t build;        /* A hash of its code, which tells namesakes apart; 0 when unknown. */
    bool waiting_unknown;  /* While a report is read: it is too old to have stats.crowded_ns. */
    struct kt_stats stats; /* The merge of its shapes. Totals are whole nanoseconds. */
    double launch_ns;      /* Host time inside its launch calls; estimated as total_ns is. */
    struct kt_route route;
    uint64_t amount; /* Bytes or draws over all calls, as its kind says. */
    struct kt_in_steps in_steps;
    struct kt_spread spread;
    /* Shapes and sites each add up to the kernel's calls and total. */
    struct kt_shape_row *shapes;
    size_t shape_count;
    struct kt_site_row *sites;
    size_t site_count;
    /* So do its origins, unless it has none: then no part of it has an owner. */
    struct kt_origin_row *origins;
    size_t origin_count;
};

/* A scope or a stack frame. Node 0 is the nameless root, and a parent precedes its children. */
struct kt_node {
    char *name;
    uint32_t parent;
    uint64_t entries; /* How often the scope was opened; 0 for stack frames. */
    double host_ns;   /* For how long it was open, over all entries; 0 when unknown. */
    bool folded;      /* It stands for a series of scopes, such as "step N". */
};

struct kt_tree {
    struct kt_node *nodes;
    size_t count; /* May be 0 when nothing has a scope or a stack. */
};

struct kt_note {
    char *code, *message;
};

struct kt_event {
    uint32_t kernel;   /* Index into the kernels. */
    uint32_t lane;     /* A stream or queue, numbered from 0 within the kernel's device. */
    uint64_t start_ns; /* On the host's monotonic clock. */
    uint64_t duration_ns;
};

struct kt_host {
    double wall_ns;  /* From the first launch to the last reading or launch. */
    double wait_ns;  /* Time that the program's threads spent waiting for the GPU. */
    double added_ns; /* What ktrace cost: measured host time plus the timers' GPU time. */
    /* The stretches in which the host launched without pause, less ktrace's cost, and the GPU time
     * of what it launched in them. They stand in where there is no activity. */
    double launching_wall_ns, launching_gpu_ns;
};

/* Vulkan's primary command buffers, from their first work to their end. */
struct kt_submits {
    uint64_t count, timed; /* Their runs, and those timed whole. All is 0 when unknown. */
    double total_ns;       /* Less than the rows' sum where their commands overlap. */
    double unexplained_ns; /* What of that is in no row, such as barriers. */
};

struct kt_process {
    char *program, *host;
    char *command; /* The program with its arguments, secrets hidden; may be NULL. */
    char *budget;  /* As KTRACE_BUDGET would give it. */
    int64_t pid;
    int64_t rank;         /* -1 outside a launcher. */
    int64_t started_unix; /* Seconds. */
    double elapsed_ns;    /* From the start of the process, or the last reset, to this report. */
    bool finished;        /* False in a report written while the program still ran. */
};

/* One process of a merge: a rank of a job, or one of several runs. */
struct kt_rank {
    char *host;
    int64_t rank; /* -1 outside a launcher. */
    int64_t pid, started_unix;
    uint64_t calls; /* On the GPU. */
    double gpu_ns, wall_ns, wait_ns;
    bool finished;
    uint64_t steps;
    double collective_ns, collective_ns_per_step; /* In kernels that communicate. */
};

struct kt_profile {
    struct kt_process process;
    struct kt_host host;
    struct kt_device *devices;
    size_t device_count;
    struct kt_kernel_row *kernels; /* With the operations, in no particular order. */
    size_t kernel_count;
    bool operations_unknown; /* Some of it was stored by a ktrace that did not see operations. */
    struct kt_tree scopes, stacks;
    struct kt_tree python_stacks; /* A frame reads "Net.forward (train.py:41)". */
    struct kt_origins origins;
    struct kt_stats frames; /* GPU time per frame; `calls` is the number of frames. */
    struct kt_steps steps;
    struct kt_activity activity;
    struct kt_submits submits;
    struct kt_failure failure;
    struct kt_note *notes;
    size_t note_count;
    struct kt_event *events;
    size_t event_count;
    struct kt_rank *ranks; /* In the order merged; none in a profile that is not a merge. */
    size_t rank_count;
};

/* The words that JSON stores. An unknown one may hold any byte, as a name may. */
const char *kt_device_api(const struct kt_device *device);
const char *kt_row_api(const struct kt_kernel_row *row);
const char *kt_row_kind(const struct kt_kernel_row *row);

enum kt_rows { KT_KERNEL_ROWS, KT_OPERATION_ROWS, KT_ALL_ROWS };

/* Graphs, groups and CPU tasks count as kernels here. */
static inline bool kt_row_is_in(const struct kt_kernel_row *row, enum kt_rows rows)
{
    return rows == KT_ALL_ROWS || kt_kinds[row->kind].is_operation == (rows == KT_OPERATION_ROWS);
}

/* Of the row's API and kind: rows that differ in it are never the same kernel. */
uint64_t kt_row_type_hash(const struct kt_kernel_row *row);

/* Sorts the sites and adds up those that are the same. */
void kt_kernel_row_join_sites(struct kt_kernel_row *row);

/* Each frees what its argument holds, and leaves it all zero. */
void kt_device_free(struct kt_device *device);
void kt_kernel_row_free(struct kt_kernel_row *row);
void kt_profile_free(struct kt_profile *profile);

/* Leaves the profile as one in which nothing has an owner. */
void kt_profile_drop_origins(struct kt_profile *profile);

/* strdup for a text that may be NULL. False when there is no memory. */
bool kt_copy_text(char **copy, const char *text);

/* Appends a note. False when there is no memory. */
bool kt_profile_note(struct kt_profile *profile, const char *code, const char *format, ...)
    KT_PRINTF(3, 4);

/* The sum of the totals of the rows that ran on a GPU: without the operations, and with them. */
double kt_profile_gpu_ns(const struct kt_profile *profile);
double kt_profile_work_ns(const struct kt_profile *profile);
/* The sum of all rows' compile_ns, which is in neither. */
double kt_profile_compile_ns(const struct kt_profile *profile);

/* Whether the GPU mostly waited for the host to launch the next kernel. */
bool kt_profile_launch_bound(const struct kt_profile *profile);
