/* Whatever the reader accepts must go through every writer and a merge, and read back the same. */
#include "parse.h"
#include "report/merge/merge.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", what);
    abort();
}

static char *write_as(const char *extension, const struct kt_profile *profile,
                      const struct kt_view_options *options)
{
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    require(out && kt_report_write(kt_format_of(extension), profile, options, out), extension);
    fclose(out);
    require(!memchr(text, '\x1b', bytes) && strlen(text) == bytes, "a control character");
    return text;
}

static void write_all(const struct kt_profile *profile, size_t choice)
{
    static const char *const extensions[] = {".csv",  ".md",     ".txt",
                                             ".prom", ".folded", ".trace.json"};
    struct kt_view_options options = {choice % KT_SORT_COUNT, choice % KT_BY_COUNT, choice % 3};

    free(write_as(".txt", profile,
                  &(struct kt_view_options){.extent = KT_EVERYTHING, .columns = 80}));
    free(write_as(extensions[choice / 40 % KT_LENGTH(extensions)], profile, &options));
}

static void require_round_trip(const struct kt_profile *profile)
{
    struct kt_profile again;
    struct kt_error error;
    char *first = write_as(".json", profile, NULL);

    require(parse_report(first, strlen(first), &again, &error), error.message);
    char *second = write_as(".json", &again, NULL);
    require(strcmp(first, second) == 0, "the JSON changed");
    kt_profile_free(&again);
    free(first);
    free(second);
}

static void require_readable(const struct kt_profile *profile)
{
    struct kt_profile again;
    struct kt_error error;
    char *text = write_as(".json", profile, NULL);

    require(parse_report(text, strlen(text), &again, &error), error.message);
    kt_profile_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct kt_profile profile, sum;
    struct kt_error error;

    if (!parse_report((const char *)data, bytes, &profile, &error)) {
        require(error.message[0], "a refusal with no cause");
        return 0;
    }
    write_all(&profile, bytes);
    require_round_trip(&profile);

    struct kt_merge *merge = kt_merge_new();
    bool added = merge;
    for (size_t copies = 0; added && copies < 2; copies++)
        added = kt_merge_add(merge, &profile, &error);
    if (added && kt_merge_finish(merge, &sum)) {
        write_all(&sum, bytes + 1);
        require_readable(&sum);
        kt_profile_free(&sum);
    }
    kt_merge_free(merge);
    kt_profile_free(&profile);
    return 0;
}
