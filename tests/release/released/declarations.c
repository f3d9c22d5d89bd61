/* Compiles only against a ktrace.h that keeps each released constant, field and function. */
#include <ktrace.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): types take none. */
#define HOLDS(claim) _Static_assert(claim, #claim)
#define FIELD(record, field, type, offset)                                       \
    HOLDS(__builtin_types_compatible_p(__typeof__(((record *)0)->field), type)); \
    HOLDS(offsetof(record, field) == offset)
#define FUNCTION(type, name, ...) \
    HOLDS(__builtin_types_compatible_p(__typeof__(name), type(__VA_ARGS__)))
/* NOLINTEND(bugprone-macro-parentheses) */

HOLDS(KTRACE_API_VERSION >= 1);
HOLDS(KTRACE_WHOLE == 0 && KTRACE_MACRO == 1 && KTRACE_MIDI == 2 && KTRACE_MICRO == 3);
HOLDS(KTRACE_CPU == 0 && KTRACE_GPU == 1);
HOLDS(sizeof(enum ktrace_level) == 4 && sizeof(enum ktrace_processor) == 4);

/* No size is passed with it, so a new field must come out of `reserved`. */
HOLDS(sizeof(struct ktrace_work) == 64);
FIELD(struct ktrace_work, elements, double, 0);
FIELD(struct ktrace_work, flops, double, 8);
FIELD(struct ktrace_work, bytes, double, 16);
FIELD(struct ktrace_work, cache_misses, double, 24);
FIELD(struct ktrace_work, level, int32_t, 32);

FIELD(struct ktrace_row, name, char[256], 0);
FIELD(struct ktrace_row, backend, char[32], 256);
FIELD(struct ktrace_row, device, uint32_t, 288);
FIELD(struct ktrace_row, processor, uint32_t, 292);
FIELD(struct ktrace_row, calls, uint64_t, 296);
FIELD(struct ktrace_row, timed, uint64_t, 304);
FIELD(struct ktrace_row, total_ns, double, 312);
FIELD(struct ktrace_row, mean_ns, double, 320);
FIELD(struct ktrace_row, min_ns, double, 328);
FIELD(struct ktrace_row, max_ns, double, 336);
FIELD(struct ktrace_row, first_ns, double, 344);
FIELD(struct ktrace_row, last_ns, double, 352);
FIELD(struct ktrace_row, p50_ns, double, 360);
FIELD(struct ktrace_row, p90_ns, double, 368);
FIELD(struct ktrace_row, p99_ns, double, 376);
FIELD(struct ktrace_row, elements, double, 384);
FIELD(struct ktrace_row, flops, double, 392);
FIELD(struct ktrace_row, bytes, double, 400);
FIELD(struct ktrace_row, cache_misses, double, 408);

FUNCTION(int, ktrace_api_version, void);
FUNCTION(void, ktrace_enable, void);
FUNCTION(void, ktrace_disable, void);
FUNCTION(int, ktrace_is_enabled, void);
FUNCTION(void, ktrace_reset, void);
FUNCTION(size_t, ktrace_snapshot, struct ktrace_row *, size_t, size_t);
FUNCTION(int, ktrace_write_report, const char *);
FUNCTION(void, ktrace_log, void);
FUNCTION(void, ktrace_log_periodically, void);
FUNCTION(void, ktrace_set_log_period, uint32_t);
FUNCTION(uint64_t, ktrace_timer_start, void);
FUNCTION(uint64_t, ktrace_timer_stop, uint64_t, const char *, const struct ktrace_work *);
FUNCTION(void, ktrace_record, const char *, const char *, uint64_t, const struct ktrace_work *);
FUNCTION(void, ktrace_push, const char *);
FUNCTION(void, ktrace_pop, void);
FUNCTION(void, ktrace_tag, const char *);
FUNCTION(void, ktrace_frame, void);
FUNCTION(void, ktrace_declare_work, const struct ktrace_work *);
FUNCTION(void, ktrace_set_peak, enum ktrace_processor, double, double);
FUNCTION(uint64_t, ktrace_workgroups, uint64_t, uint64_t);
