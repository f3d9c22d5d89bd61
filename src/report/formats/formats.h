/* The writers behind report.h. They expect the C locale, which kt_report_write() provides. */
#pragma once

#include "report/view.h"

#include <stdio.h>

bool kt_write_json(const struct kt_view *view, FILE *out);
bool kt_write_folded(const struct kt_view *view, FILE *out);
bool kt_write_prometheus(const struct kt_view *view, FILE *out);
bool kt_write_trace(const struct kt_view *view, FILE *out);
bool kt_write_text(const struct kt_view *view, FILE *out);
bool kt_write_summary(const struct kt_view *view, size_t most_lines, FILE *out);
bool kt_write_csv(const struct kt_view *view, FILE *out);
bool kt_write_markdown(const struct kt_view *view, FILE *out);
