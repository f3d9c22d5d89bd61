#include "cli/live/screen.h"

#include "cli/command.h"
#include "report/derive.h"
#include "report/diff/write/colour.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* OTHER_LINES hold no kernel: three about the job, the headings, and the keys. */
enum { OTHER_LINES = 5, BAR_COLUMNS = 10, COLUMNS_FOR_A_BAR = 100, FIGURE_COLUMNS = 46 };
enum { IDLE_CAUSES_SHOWN = 3, MOST_FINDING_LINES = 4, ROWS_FOR_A_FINDING_LINE = 6 };

#define FIGURES "%6s %8s %9s %9s %8s  "

static double mean_ns(const struct kt_job_row *row)
{
    return row->calls_per_s > 0 ? row->ns_per_s / row->calls_per_s : 0;
}

static double measure(const struct kt_job_row *row, enum kt_order order)
{
    const double measures[KT_ORDER_COUNT] = {row->ns_per_s, row->total_ns, row->calls_per_s,
                                             mean_ns(row)};
    return measures[order];
}

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct kt_job_row *a = left, *b = right;
    int result =
        kt_descending(measure(a, *(enum kt_order *)order), measure(b, *(enum kt_order *)order));
    if (a->is_cpu != b->is_cpu)
        return a->is_cpu - b->is_cpu;
    if (!result)
        result = kt_descending(a->total_ns, b->total_ns);
    return result ? result : strcmp(a->name, b->name);
}

/* On the live screen, a line is cut to fit and erases what stood there. */
static KT_PRINTF(3, 4) void put_line(const struct kt_screen *screen, enum kt_colour colour,
                                     const char *format, ...)
{
    char line[4096];
    va_list values;

    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    char *safe = kt_safe_copy(line);
    kt_require_memory(safe);
    printf("%s%s%.*s%s\n", screen->is_live ? "\033[K" : "", kt_colour_on(screen->colour, colour),
           (int)(screen->is_live ? kt_text_fit(safe, screen->columns) : strlen(safe)), safe,
           kt_colour_off(screen->colour, colour));
    free(safe);
}

static struct kt_figure state_of(const struct kt_job *job)
{
    if (job->running && job->processes > 1)
        return kt_figure("%zu of %zu processes running", job->running, job->processes);
    if (job->running)
        return kt_figure("running");
    if (job->unfinished)
        return kt_figure("ended with no final report");
    return job->processes > 1 ? kt_figure("%zu processes finished", job->processes)
                              : kt_figure("finished");
}

/* "120 steps of 50.0 ms, GPU time 30.0 ms; idle: host 38.0%, sync 2.0%" */
static void put_steps(const struct kt_screen *screen, const struct kt_job_steps *steps)
{
    char line[512] = "", *end = line;
    const char *before = steps->measured > 0 ? "; idle: " : "Idle: ";
    size_t reasons[KT_IDLE_REASON_COUNT];
    size_t count = kt_main_idle_reasons(steps->idle_ns, steps->active_ns, reasons);

    if (steps->measured > 0)
        end += sprintf(end, "%s steps of %s, with %s of GPU time", kt_mean_count(steps->count).text,
                       kt_duration(steps->wall_ns / steps->measured).text,
                       kt_duration(steps->gpu_ns / steps->measured).text);
    for (size_t i = 0; i < count && i < IDLE_CAUSES_SHOWN; i++)
        end += sprintf(end, "%s%s %s", i ? ", " : before, kt_idle_reason_name(reasons[i]),
                       kt_percent(steps->idle_ns[reasons[i]] / steps->active_ns).text);
    put_line(screen, KT_PLAIN, "%s", line);
}

/* The bytes of a safe sentence for one line: up to the last space that fits, if there is one. */
static size_t line_bytes(const struct kt_screen *screen, const char *safe)
{
    size_t bytes = kt_text_fit(safe, screen->columns);
    const char *space = safe[bytes] ? memrchr(safe, ' ', bytes + 1) : NULL;
    return space ? (size_t)(space - safe) : bytes;
}

/* Returns its lines. A low screen keeps them for the table. */
static size_t put_finding(const struct kt_screen *screen, const struct kt_finding *finding)
{
    char *safe = kt_safe_copy(finding ? finding->sentence : "");
    size_t lines = 0;

    kt_require_memory(safe);
    for (const char *at = safe;
         *at && lines < screen->rows / ROWS_FOR_A_FINDING_LINE && lines < MOST_FINDING_LINES;
         lines++) {
        size_t bytes = line_bytes(screen, at);
        put_line(screen, KT_PLAIN, "%.*s", (int)bytes, at);
        at += bytes + (at[bytes] == ' ');
    }
    free(safe);
    return lines;
}

static void put_heading(const struct kt_screen *screen, const struct kt_job *job)
{
    double active = (double)(job->running ? job->running : job->processes);
    char *title = kt_safe_start(job->program ? job->program : "unknown program",
                                screen->columns / 2 + KT_SHORTEST_NAME / 2);

    kt_require_memory(title);
    put_line(screen, KT_BOLD, "%s: %s%s%s", title, state_of(job).text, job->device ? ", on " : "",
             job->device ? job->device : "");
    free(title);
    put_line(screen, KT_PLAIN, "GPU %s busy; %s of GPU time in %s; reported %.0f s ago",
             kt_percent(job->gpu_ns_per_s / KT_SECOND / active).text, kt_duration(job->gpu_ns).text,
             kt_duration(job->elapsed_ns).text, fmax(difftime(time(NULL), job->written), 0));
    if (job->failure)
        put_line(screen, KT_RED, "GPU %s: see `ktrace report %s`",
                 job->failure == KT_FAILURE_HANG ? "hang, or a very long kernel" : "fault",
                 job->failed);
    else if (job->refused)
        put_line(screen, KT_RED, "%s: %s", job->refused, job->error->message);
    else
        put_steps(screen, &job->steps);
}

static void put_row(const struct kt_screen *screen, const struct kt_job *job,
                    const struct kt_job_row *row, int bar_columns, const char *name)
{
    double share = row->timed && !row->is_cpu ? row->ns_per_s / fmax(job->gpu_ns_per_s, 1) : NAN;
    int filled = bar_columns && share > 0 ? (int)lround(fmin(share, 1) * BAR_COLUMNS) : 0;

    put_line(screen, KT_PLAIN, "%-*.*s" FIGURES "%s", bar_columns, filled, "##########",
             row->is_cpu ? "cpu" : kt_percent(share).text, kt_scaled(row->calls_per_s).text,
             kt_duration(row->timed && row->calls_per_s > 0 ? mean_ns(row) : NAN).text,
             kt_duration(row->timed ? row->total_ns : NAN).text,
             (row->calls < 1000000 ? kt_count(row->calls) : kt_scaled((double)row->calls)).text,
             name);
}

static void put_table(const struct kt_screen *screen, const struct kt_job *job, size_t count)
{
    int bar_columns = screen->columns >= COLUMNS_FOR_A_BAR ? BAR_COLUMNS + 1 : 0;
    size_t taken = FIGURE_COLUMNS + (size_t)bar_columns;
    const struct kt_job_row *rows = job->rows + screen->first_row;
    char **short_names =
        KT_SHORTEN_ROWS(rows, count, screen->columns > taken ? screen->columns - taken : 0);
    kt_require_memory(short_names);

    put_line(screen, KT_BOLD, "%*s" FIGURES "Kernel", bar_columns, "", "Now", "Calls/s", "Mean",
             "Total", "Calls");
    for (size_t i = 0; i < count; i++)
        put_row(screen, job, &rows[i], bar_columns, short_names[i]);
    kt_names_free(short_names);
}

size_t kt_screen_page(const struct kt_screen *screen)
{
    size_t taken = OTHER_LINES + screen->finding_lines;
    size_t fit = screen->rows > taken ? screen->rows - taken : 1;
    return screen->top && screen->top < fit ? screen->top : fit;
}

void kt_screen_draw(struct kt_screen *screen, struct kt_job *job)
{
    static const char *const orders[KT_ORDER_COUNT] = {"now", "total", "calls/s", "mean"};

    if (screen->is_live)
        fputs("\033[H", stdout);
    if (job->processes)
        put_heading(screen, job);
    screen->finding_lines = put_finding(screen, job->finding);

    size_t count =
        job->row_count < kt_screen_page(screen) ? job->row_count : kt_screen_page(screen);

    if (screen->first_row > job->row_count - count)
        screen->first_row = job->row_count - count;
    qsort_r(job->rows, job->row_count, sizeof *job->rows, compare_rows, &screen->order);

    if (job->processes) {
        put_table(screen, job, count);
    } else {
        put_line(screen, KT_BOLD, "Waiting for a JSON report in %s", screen->place);
        put_line(screen, KT_PLAIN, "A job writes one every KTRACE_INTERVAL, once it runs kernels.");
    }
    if (screen->is_live)
        printf("\033[J\033[%zu;1Hq quit   s sort: %s   arrows scroll: %zu-%zu of %zu", screen->rows,
               orders[screen->order], screen->first_row + (count > 0), screen->first_row + count,
               job->row_count);
    fflush(stdout);
}
