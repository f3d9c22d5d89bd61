#include "report/formats.h"
#include "report/safe.h"
#include "report/units.h"

bool kt_write_summary(const struct kt_view *view, FILE *out)
{
    fprintf(out, "%7s %10s %10s %10s  %s\n", "Share", "Total", "Calls", "Mean", "Kernel");
    for (const struct kt_row *row = view->rows; row < view->rows + view->row_count; row++) {
        struct kt_times times = kt_times_of(&row->stats, row->has_total);
        fprintf(out, "%7s %10s %10s %10s  ", kt_percent(row->share).text,
                kt_duration(times.total_ns).text, kt_count(row->stats.calls).text,
                kt_duration(times.mean_ns).text);
        kt_safe_put(row->name, out);
        putc('\n', out);
    }
    for (size_t i = 0; i < view->profile->note_count; i++) {
        kt_safe_put(view->profile->notes[i].message, out);
        putc('\n', out);
    }
    return true;
}

bool kt_write_text(const struct kt_view *view, FILE *out)
{
    return kt_write_summary(view, out);
}
