/* What the number of each live origin stands for. Any thread. */
#pragma once

#include "base/base.h"

/* Hashed as bytes. Each part is 0 where it is unknown or not needed. */
struct kt_live_origin {
    uint32_t python, native; /* Stacks. */
    uint32_t scope;
    uint32_t is_in_backward;
};

/* 0 for one that is all zero, and when there is no room. */
uint32_t kt_origin_number(struct kt_live_origin origin);
struct kt_live_origin kt_origin_at(uint32_t number);
uint32_t kt_last_origin(void);
