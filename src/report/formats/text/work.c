/* The rates of the work that the program declared. */
#include "report/derive.h"
#include "report/formats/text/sections.h"

#include <math.h>

static struct kt_figure unless_unknown(double value, struct kt_figure figure)
{
    return isnan(value) ? (struct kt_figure){0} : figure;
}

static void add_rates(struct kt_table *table, const char *name, const char *api,
                      enum kt_level level, struct kt_rates rates)
{
    if (!rates.calls)
        return;
    kt_table_add(table, name, 0, "%s\t%s\t%s\t%s\t%s%s\t%s\t%s\t%s\t%.12s\t%s",
                 kt_count(rates.calls).text,
                 kt_duration(rates.total_ns > 0 ? rates.total_ns : NAN).text,
                 kt_scaled(rates.elements_per_s).text, kt_decimal(rates.gflops).text,
                 rates.bytes_assumed ? "*" : "", kt_decimal(rates.gbps).text,
                 kt_decimal(rates.intensity).text,
                 unless_unknown(rates.efficiency, kt_percent(rates.efficiency)).text,
                 rates.work.cache_misses > 0 ? kt_scaled(rates.work.cache_misses).text : "",
                 kt_plain_cell(api).text,
                 level == KT_EVERY_LEVEL   ? "all"
                 : level == KT_LEVEL_WHOLE ? ""
                                           : kt_level_names[level]);
}

#define WORK_TITLES \
    "??Calls\tTotal\t??Elements/s\tGFLOP/s\tGB/s\t??FLOP/B\t?Of peak\t???Misses\t<?On\t<Level\t"

static bool put_kernel_work(const struct kt_view *view, size_t most, bool *bytes_assumed,
                            const struct kt_text_page *page)
{
    struct kt_table table = {WORK_TITLES "Name"};
    size_t count = 0;

    for (const struct kt_row *row = view->rows; row < view->rows + view->row_count; row++) {
        if (!kt_kernel_rates(view->profile, row->kernel, KT_EVERY_LEVEL).calls || count++ >= most)
            continue;
        size_t rows_before = table.row_count;
        for (enum kt_level level = KT_LEVEL_WHOLE; level <= KT_EVERY_LEVEL; level++) {
            struct kt_rates rates = kt_kernel_rates(view->profile, row->kernel, level);
            *bytes_assumed |= rates.bytes_assumed;
            if (level < KT_EVERY_LEVEL || table.row_count > rows_before + 1)
                add_rates(&table, row->name, kt_row_api(row->kernel), level, rates);
        }
    }
    struct kt_figure rest = kt_figure("(%s more)", kt_count(count - most).text);
    if (count > most)
        kt_table_add(&table, rest.text, 0, "%s", "");
    return kt_table_put(&table, "Declared work", page);
}

bool kt_put_work(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    const struct kt_profile *profile = view->profile;
    struct kt_table table = {WORK_TITLES "Device"};
    bool bytes_assumed = false;
    if (!put_kernel_work(view, most, &bytes_assumed, page))
        return false;

    for (uint32_t i = 0; i < profile->device_count; i++)
        for (enum kt_level level = KT_LEVEL_MACRO; level < KT_LEVEL_COUNT; level++)
            add_rates(&table, profile->devices[i].name, kt_device_api(&profile->devices[i]), level,
                      kt_device_rates(profile, i, level));
    bool written = kt_table_put(&table, "Declared work by tile level", page);
    if (bytes_assumed)
        fputs("(* takes an element as 4 bytes where no bytes were declared)\n", page->out);
    return written;
}
