/* The first byte picks the option, and the rest is its value. */
#include "base/parse.h"
#include "core/model/options.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = bytes ? strndup((const char *)data + 1, bytes - 1) : NULL;
    struct kt_budget budget;

    if (!text)
        return 0;
    kt_option_accepts(&kt_options[data[0] % kt_option_count], text);
    if (kt_parse_budget(text, &budget) && !(budget.share >= 0 && budget.share <= 1))
        abort();
    free(text);
    return 0;
}
