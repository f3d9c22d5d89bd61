#include "core/live/origins/where.h"

static char *(*_Atomic namer)(uint32_t origin);

void kt_origins_named_by(char *(*where)(uint32_t origin))
{
    namer = where;
}

char *kt_origin_where(uint32_t origin)
{
    char *(*where)(uint32_t) = namer;
    return origin && where ? where(origin) : NULL;
}
