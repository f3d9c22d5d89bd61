#include "backend/attribution/site.h"

#include "backend/attribution/ranges.h"
#include "backend/attribution/stacks.h"
#include "core/live/focus.h"
#include "core/model/notes.h"

#define KTRACE_BUILDING_LIBRARY
#include "ktrace.h"

/* Far above any real amount, and far enough below the largest double that no sum overflows. */
#define MOST_WORK 1e100

static KT_THREAD_LOCAL struct {
    enum kt_level level;
    struct kt_work work;
} declared;

struct kt_site kt_site_current(void)
{
    return (struct kt_site){kt_ranges_scope(), kt_stacks_take()};
}

struct kt_site kt_site_take(struct kt_work *work)
{
    struct kt_site site = kt_site_current();
    if (declared.level != KT_LEVEL_UNDECLARED) {
        site.level = declared.level;
        *work = declared.work;
        declared.level = KT_LEVEL_UNDECLARED;
    }
    return site;
}

static void note_bad_work(void)
{
    kt_note("bad-work", "The program declared an amount or a peak that is negative, not finite or "
                        "above 1e100, or an unknown tile level. It counts as not given.");
}

double kt_checked_amount(double amount)
{
    if (amount >= 0 && amount <= MOST_WORK)
        return amount;
    note_bad_work();
    return 0;
}

enum kt_level kt_work_read(struct kt_work *work, const struct ktrace_work *given)
{
    if (!given)
        return KT_LEVEL_UNDECLARED;
    *work =
        (struct kt_work){kt_checked_amount(given->elements), kt_checked_amount(given->flops),
                         kt_checked_amount(given->bytes), kt_checked_amount(given->cache_misses)};
    if (given->level >= KTRACE_WHOLE && given->level <= KTRACE_MICRO)
        return KT_LEVEL_WHOLE + given->level;
    note_bad_work();
    return KT_LEVEL_WHOLE;
}

void kt_site_declare_work(const struct ktrace_work *work)
{
    /* A launch that is left out takes nothing, so its work would go to a later one. */
    declared.level = kt_work_read(&declared.work, kt_focus_enabled() ? work : NULL);
}
