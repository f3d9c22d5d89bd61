/* The names that a program gives through NVTX, made fit for scopes. Any thread. */
#pragma once

#include "base/base.h"
#include "core/model/bounds.h"

#define KT_NVTX_VARIABLE "NVTX_INJECTION64_PATH"

/* With room for a character past the limit, so that core sees that a name is too long. */
struct kt_nvtx_text {
    char bytes[KT_MAX_SCOPE_NAME_BYTES + 5];
};

/* Converts to UTF-8 in `text`, whatever the program's locale. */
const char *kt_nvtx_narrow(struct kt_nvtx_text *text, const wchar_t *wide);

/* A copy that is valid until exit, shared by equal strings. "<other>" when there is no room.
 * Some bindings register every name, so a long series such as "step 17" gets "step N". */
const char *kt_nvtx_register(const char *string);

/* Tells the report that the names go to another tool. */
void kt_nvtx_note_taken(void);
