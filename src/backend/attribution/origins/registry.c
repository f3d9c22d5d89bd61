#include "backend/attribution/origins/registry.h"

#include "backend/attribution/origins/table.h"
#include "base/hash.h"
#include "core/model/bounds.h"

static struct kt_table origins = KT_TABLE(KT_MAX_ORIGINS);

uint32_t kt_origin_number(struct kt_live_origin origin)
{
    if (!origin.python && !origin.native && !origin.scope)
        return 0;
    return kt_table_intern(&origins, kt_hash(&origin, sizeof origin, 0), &origin, sizeof origin);
}

struct kt_live_origin kt_origin_at(uint32_t number)
{
    return number ? *(const struct kt_live_origin *)origins.items[number]
                  : (struct kt_live_origin){0};
}

uint32_t kt_last_origin(void)
{
    return origins.last;
}
