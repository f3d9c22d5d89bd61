/* Every setting. Only this module reads KTRACE_* variables. */
#pragma once

#include "base/base.h"

#define KT_DEFAULT_OUTPUT "ktrace-%e-%p.txt,ktrace-%e-%p.json"
/* Not a setting: `ktrace run` puts its pid here, which becomes the program's. */
#define KT_LEADER_VARIABLE "LIBKTRACE_LEADER"
#define KT_DEFAULT_FOLD_ABOVE "64"

struct kt_budget {
    bool all;
    uint64_t allowance_ns;
    double share; /* Of the run time: 0.01 for 1%. */
};

/* "all", "1%", "2s", or a time and a share joined by "+". After false, *budget is as it was. */
bool kt_parse_budget(const char *text, struct kt_budget *budget);

struct kt_settings {
    const char *output;
    struct kt_budget budget;
    const char *budget_text;
    uint64_t interval_ns;
    bool quiet, enable;
    bool keep_vulkan_overlap;
    uint64_t skip_ns, duration_ns; /* From the first launch; 0 is none. */
    const char *include, *exclude; /* Valid POSIX extended expressions, or NULL. */
    const char *step;              /* Likewise. */
    bool follow_cuda_profiler;
    bool inherit_scopes;
    bool python;
    bool mark;
    uint64_t fold_above;       /* 0 keeps every scope's name as it was given. */
    uint64_t stack_depth;      /* 0 takes no stacks. */
    uint64_t timeline_events;  /* 0 keeps no timeline. */
    const char *shader_folder; /* NULL saves no SPIR-V. */
    double peak_gflops, peak_gbps;
};

struct kt_option;

struct kt_option_type {
    const char *placeholder; /* For help texts: "TIME". */
    const char *expected;    /* For messages: "a time such as 500ms or 10s". */
    bool (*parse)(const struct kt_option *option, const char *text, void *field);
};

struct kt_option {
    const char *variable, *flag;
    const struct kt_option_type *type;
    size_t offset;        /* Of its field in struct kt_settings. */
    const char *fallback; /* The default, as a user would write it; NULL for none. */
    uint64_t max;         /* For counts. */
    const char *help;
};

/* The flags of `ktrace run`, its help and the manual all follow from this table. */
extern const struct kt_option kt_options[];
extern const size_t kt_option_count;

bool kt_option_accepts(const struct kt_option *option, const char *text);

/* One warning for each bad value and each unknown KTRACE_ variable. */
void kt_options_warn(void);

/* Any thread. Reads the environment at the first call; the result stays valid until exit. */
const struct kt_settings *kt_settings(void);
