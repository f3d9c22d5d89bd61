/* Frameworks launch hundreds of operations through a few templates, and bury the operation's name
 * among wrappers. A gist is the template, that name, and what tells it from its neighbours:
 * "elementwise_kernel<...MulFunctor,BFloat16>". */
#pragma once

#include "base/base.h"

/* Takes safe, simplified names, of which any may be NULL. Sets gists[i], from malloc, for each that
 * has a gist within `columns` bytes. Two gists may be the same. False when there is no memory. */
bool kt_make_gists(const char *const *names, size_t count, size_t columns, char **gists);
