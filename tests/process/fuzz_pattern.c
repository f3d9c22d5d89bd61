#include "output/pattern.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const struct kt_process process = {"app", "host", .pid = 42, .rank = -1};
    char *text = strndup((const char *)data, bytes);
    struct kt_pattern pattern;
    struct kt_path path;

    for (const char *list = text; text && kt_pattern_next(&list, &pattern);) {
        if (kt_pattern_expand(pattern, &process, "/start", &path))
            continue;
        if (path.text[0] != '/' || strlen(path.text) != path.bytes ||
            (path.has_pid && !strstr(path.text, "42")))
            abort();
    }
    free(text);
    return 0;
}
