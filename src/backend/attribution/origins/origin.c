#include "backend/attribution/origins/origin.h"

uint32_t kt_origin_of_launch(struct kt_shape *shape)
{
    return shape ? shape->last_origin : 0;
}

uint32_t kt_origin_here(void)
{
    return 0;
}

struct kt_origin_thread kt_origin_this_thread(void)
{
    return (struct kt_origin_thread){0};
}

uint32_t kt_origin_of_thread(struct kt_origin_thread thread)
{
    (void)thread;
    return 0;
}
