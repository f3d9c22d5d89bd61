#include "backend/cpu/context.h"

struct kt_site kt_context_take(struct kt_work *work)
{
    (void)work;
    return (struct kt_site){0};
}
