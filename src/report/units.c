#include "report/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

locale_t kt_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

struct kt_figure kt_figure(const char *format, ...)
{
    struct kt_figure figure;
    va_list arguments;
    locale_t previous = uselocale(kt_c_locale());

    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    uselocale(previous);
    return figure;
}

struct kt_figure kt_decimal(double value)
{
    double size = fabs(value);
    if (!isfinite(value))
        return kt_figure("-");
    if (size < 0.001 || size >= 1e9)
        return kt_figure("%.3g", value);
    return kt_figure("%.*f", size < 0.9995 ? 3 : size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value);
}

struct kt_figure kt_mean_count(double count)
{
    bool is_whole = count >= 99.95 || fabs(count - round(count)) <= 0.001 * count;
    return is_whole && count < 1e18 ? kt_count((uint64_t)round(count)) : kt_decimal(count);
}

/* `units` ends with NULL. Values in the first are whole. */
static struct kt_figure with_unit(double value, double step, const char *const *units)
{
    size_t unit = 0;
    if (!isfinite(value))
        return kt_figure("-");
    for (; fabs(value) >= 999.5 && units[unit + 1]; unit++)
        value /= step;
    return unit ? kt_figure("%s%s", kt_decimal(value).text, units[unit])
                : kt_figure("%.0f%s", round(value) + 0.0, units[0]);
}

struct kt_figure kt_duration(double ns)
{
    if (isfinite(ns) && fabs(ns) >= 7200e9)
        return kt_figure("%s h", kt_decimal(ns / 3600e9).text);
    return with_unit(ns, 1000, (const char *[]){" ns", " us", " ms", " s", NULL});
}

struct kt_figure kt_bytes(double bytes)
{
    return with_unit(bytes, 1024, (const char *[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

struct kt_figure kt_scaled(double value)
{
    if (fabs(value) < 100 && value != round(value))
        return kt_decimal(value);
    return with_unit(value, 1000, (const char *[]){"", " k", " M", " G", " T", " P", NULL});
}

struct kt_figure kt_count(uint64_t count)
{
    struct kt_figure figure = {0};
    char digits[24], *end = figure.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return figure;
}

struct kt_figure kt_percent(double fraction)
{
    if (!isfinite(fraction))
        return kt_figure("-");
    if (fraction > 0 && fraction < 0.0005)
        return kt_figure("<0.1%%");
    if (fabs(fraction) >= 10)
        return kt_figure("%s%%", kt_decimal(100 * fraction).text);
    return kt_figure("%.1f%%", 100 * fraction);
}
