#include "report/formats/prometheus/series.h"

#include "base/hash.h"
#include "report/names/safe.h"

#include <inttypes.h>

static void escape(char character, FILE *out)
{
    fprintf(out, "\\%c", character);
}

void kt_series_label(const char *name, const char *value, FILE *out)
{
    fprintf(out, ",%s=\"", name);
    kt_safe_put_escaped(value ? value : "", "\\\"", escape, out);
    putc('"', out);
}

void kt_series_header(struct kt_metric metric, const char *type, FILE *out)
{
    fprintf(out, "# HELP ktrace_%s %s\n# TYPE ktrace_%s %s\n", metric.name, metric.help,
            metric.name, type);
}

/* These labels keep apart the files of all processes in one folder, even when a pid is reused. */
void kt_series_start(const char *name, const struct kt_process *process, FILE *out)
{
    fprintf(out, "ktrace_%s{pid=\"%" PRId64 "\",started=\"%" PRId64 "\"", name, process->pid,
            process->started_unix);
    kt_series_label("program", process->program, out);
    kt_series_label("host", process->host, out);
    if (process->rank >= 0)
        fprintf(out, ",rank=\"%" PRId64 "\"", process->rank);
}

void kt_series_end(double value, FILE *out)
{
    fprintf(out, "} %.15g\n", value);
}

void kt_series_row_labels(const struct kt_kernel_row *row, FILE *out)
{
    uint64_t seed = row->unknown_api || row->unknown_kind ? kt_row_type_hash(row) : row->kind;

    kt_series_label("api", kt_row_api(row), out);
    fprintf(out, ",device=\"%u\",id=\"%016" PRIx64 "\"", row->device,
            kt_hash_text(row->id ? row->id : row->symbol, seed));
}
