#include "cli/checks/findings.h"

#include "cli/files.h"
#include "report/diff/write/colour.h"
#include "report/names/safe.h"

#include <stdarg.h>

struct kt_tally *kt_tally;

void kt_found(enum kt_finding finding, const char *format, ...)
{
    static const struct {
        const char *label;
        enum kt_colour colour;
    } marks[KT_FINDING_COUNT] = {
        [KT_FOUND_FACT] = {"", KT_PLAIN},
        [KT_FOUND_WARNING] = {"warning", KT_YELLOW},
        [KT_FOUND_PROBLEM] = {"problem", KT_RED},
        [KT_FOUND_DEVICE] = {"ok", KT_GREEN},
    };
    bool colour = kt_stdout_has_colour();
    char line[2048];
    va_list values;

    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    kt_tally->findings[finding]++;
    printf("  %s%-7s%s  ", kt_colour_on(colour, marks[finding].colour), marks[finding].label,
           kt_colour_off(colour, marks[finding].colour));
    kt_safe_put(line, stdout);
    putchar('\n');
    fflush(stdout); /* The driver may crash next. */
}
