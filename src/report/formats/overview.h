/* The few sentences on top of a report, which the text and Markdown forms share. */
#pragma once

#include "report/units.h"
#include "report/view.h"

struct kt_overview_sink {
    /* The text is not yet safe. Returns false when memory ran out. */
    bool (*put)(const char *label, const char *text, void *context);
    void *context;
};

/* The first line has the label "", and names the process. `brief` leaves out all but the device,
 * the GPU's time and warnings. */
bool kt_overview(const struct kt_profile *profile, bool brief, struct kt_overview_sink sink);

/* A duration, with ~ before it when it is an estimate. */
struct kt_figure kt_total_figure(double ns, bool estimated);

/* Half the 95% interval as a share of the total, "+-1.2%"; empty when there is none. */
struct kt_figure kt_margin_figure(const struct kt_stats *stats);

/* "Kernel", "Line" and so on: what the view's names are. */
const char *kt_name_title(const struct kt_view *view);
