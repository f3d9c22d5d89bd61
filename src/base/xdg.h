#pragma once

#include <limits.h>
#include <stdbool.h>

/* Looks for a file in the user's folders of settings and data, and then in the system's. */
bool kt_xdg_find(char path[PATH_MAX], const char *relative_path);
