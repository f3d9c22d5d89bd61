/* Terminal colours. Each function gives "" when colour is off. */
#pragma once

#include <stdbool.h>

enum kt_colour { KT_PLAIN, KT_BOLD, KT_RED, KT_GREEN, KT_YELLOW };

static inline const char *kt_colour_on(bool enabled, enum kt_colour colour)
{
    static const char *const codes[] = {"", "\033[1m", "\033[31m", "\033[32m", "\033[33m"};
    return enabled ? codes[colour] : "";
}

static inline const char *kt_colour_off(bool enabled, enum kt_colour colour)
{
    return enabled && colour != KT_PLAIN ? "\033[0m" : "";
}
