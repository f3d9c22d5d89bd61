/* The timeline in Chrome's trace format: a process for each device, a thread for each lane. */
#include "report/formats/formats.h"
#include "report/json/emit.h"
#include "report/json/write_steps.h"
#include "report/names/shorten.h"
#include "report/units.h"

#include <stdlib.h>

enum { NAME_COLUMNS = 120 };

static uint64_t track_of(const struct kt_profile *profile, const struct kt_event *event)
{
    return (uint64_t)profile->kernels[event->kernel].device << 32 | event->lane;
}

static int compare_events(const void *left, const void *right, void *profile)
{
    const struct kt_event *a = *(const struct kt_event *const *)left;
    const struct kt_event *b = *(const struct kt_event *const *)right;

    if (track_of(profile, a) != track_of(profile, b))
        return track_of(profile, a) < track_of(profile, b) ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns ? -1 : 1;
    return (a > b) - (a < b);
}

/* Viewers keep 0 for the kernel's idle task, so numbers start at 1. */
static void open_event(struct kt_emitter *json, const char *phase, const char *name, uint64_t track)
{
    kt_emit_open(json, NULL, '{');
    kt_emit_text(json, "ph", phase);
    kt_emit_text(json, "name", name);
    kt_emit_count(json, "pid", (track >> 32) + 1);
    kt_emit_count(json, "tid", (track & UINT32_MAX) + 1);
}

static void write_name(struct kt_emitter *json, const char *kind, uint64_t track, const char *name)
{
    open_event(json, "M", kind, track);
    kt_emit_open(json, "args", '{');
    kt_emit_text(json, "name", name);
    kt_emit_close(json, '}');
    kt_emit_close(json, '}');
}

/* Start times are good to about a microsecond, and viewers drop a slice that straddles the end of
 * another. So a slice ends where the next begins, unless it holds all of it. */
static uint64_t drawn_ns(const struct kt_event *event, const struct kt_event *next)
{
    uint64_t end_ns = event->start_ns + event->duration_ns;
    bool straddles = next && next->start_ns < end_ns && next->start_ns + next->duration_ns > end_ns;
    return straddles ? next->start_ns - event->start_ns : event->duration_ns;
}

static void write_events(struct kt_emitter *json, const struct kt_profile *profile,
                         const struct kt_event *const *events, char *const *labels)
{
    for (size_t i = 0; i < profile->event_count; i++) {
        const struct kt_event *event = events[i];
        const struct kt_kernel_row *kernel = &profile->kernels[event->kernel];
        uint64_t track = track_of(profile, event);
        bool has_next = i + 1 < profile->event_count && track_of(profile, events[i + 1]) == track;

        if (!i || track_of(profile, events[i - 1]) != track)
            write_name(json, "thread_name", track,
                       kt_figure("%s %u", kt_apis[kernel->api].lane, event->lane).text);
        open_event(json, "X", labels[event->kernel], track);
        kt_emit_text(json, "cat", kt_row_api(kernel));
        kt_emit_number(json, "ts", (double)event->start_ns / 1000);
        kt_emit_number(json, "dur",
                       (double)drawn_ns(event, has_next ? events[i + 1] : NULL) / 1000);
        kt_emit_open(json, "args", '{');
        kt_emit_count(json, "duration_ns", event->duration_ns);
        if (kt_kinds[kernel->kind].is_operation)
            kt_emit_text(json, "kind", kt_row_kind(kernel));
        if (kernel->kind == KT_KIND_COPY) {
            kt_emit_text(json, "direction", kt_direction_names[kernel->route.direction]);
            kt_emit_bool(json, "pageable", kernel->route.pageable);
        }
        kt_emit_close(json, '}');
        kt_emit_close(json, '}');
    }
}

static void write_trace(const struct kt_view *view, const struct kt_event *const *events,
                        char *const *labels, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    struct kt_emitter emitter = {out}, *json = &emitter;

    kt_emit_open(json, NULL, '{');
    kt_emit_open(json, "traceEvents", '[');
    for (uint64_t i = 0; i < profile->device_count; i++)
        write_name(json, "process_name", i << 32, profile->devices[i].name);
    write_events(json, profile, events, labels);
    kt_emit_close(json, ']');
    kt_emit_text(json, "displayTimeUnit", "ns");

    kt_emit_open(json, "otherData", '{');
    kt_emit_text(json, "program", profile->process.program);
    kt_emit_text(json, "command", profile->process.command);
    kt_emit_bool(json, "finished", profile->process.finished);
    kt_write_findings(json, view->whole);
    kt_write_steps(json, &profile->steps);
    kt_write_activity(json, &profile->activity);
    kt_emit_open(json, "notes", '[');
    if (!profile->event_count)
        kt_emit_text(json, NULL, "This profile has no timeline: set KTRACE_TIMELINE to keep one.");
    for (size_t i = 0; i < profile->note_count; i++)
        kt_emit_text(json, NULL, profile->notes[i].message);
    kt_emit_close(json, ']');
    kt_emit_close(json, '}');
    kt_emit_close(json, '}');
}

bool kt_write_trace(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    const struct kt_event **events = calloc(profile->event_count + 1, sizeof *events);
    char **labels = KT_SHORTEN_ROWS(profile->kernels, profile->kernel_count, NAME_COLUMNS);
    bool written = events && labels;

    if (written) {
        for (size_t i = 0; i < profile->event_count; i++)
            events[i] = &profile->events[i];
        qsort_r(events, profile->event_count, sizeof *events, compare_events, (void *)profile);
        write_trace(view, events, labels, out);
    }
    kt_names_free(labels);
    free(events);
    return written;
}
