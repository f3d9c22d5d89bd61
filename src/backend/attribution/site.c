#include "backend/attribution/site.h"

#include "backend/attribution/ranges.h"
#include "backend/attribution/stacks.h"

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

void kt_site_declare_work(const struct kt_work *work, enum kt_level level)
{
    declared.level = level;
    declared.work = *work;
}
