/* Numbers for people, in ASCII and in any locale. NAN means unknown, and gives "-". */
#pragma once

#include "base/base.h"

#include <locale.h>

/* Returned by value, so that kt_duration(ns).text can stand among a call's arguments. */
struct kt_figure {
    char text[48];
};

struct kt_figure kt_figure(const char *format, ...) KT_PRINTF(1, 2);

struct kt_figure kt_duration(double ns);      /* "850 ns", "4.21 us", "1.50 s" */
struct kt_figure kt_count(uint64_t count);    /* "1,234,567" */
struct kt_figure kt_mean_count(double count); /* "0.250", "4", "2.50", "1,234" */
struct kt_figure kt_percent(double fraction); /* "12.3%", "<0.1%" */
struct kt_figure kt_bytes(double bytes);      /* "512 B", "48.0 KiB" */
struct kt_figure kt_decimal(double value);    /* "0.250", "12.3", "4560" */
struct kt_figure kt_scaled(double value);     /* "950", "12.3 M" */

/* For uselocale(), which affects only its thread. Never fails, and needs no freeing. */
locale_t kt_c_locale(void);
