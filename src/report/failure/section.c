#include "report/failure/section.h"

#include "report/names/safe.h"
#include "report/names/shorten.h"
#include "report/units.h"

#include <inttypes.h>

enum { MOST_LISTED = 20, NAME_COLUMNS = 80 };

struct style {
    const char *margin, *bullet, *emphasis, *gap;
    void (*put)(const char *text, FILE *out);
};

static void put_headline(const struct kt_failure *failure, const struct style *style, FILE *out)
{
    static const char *const titles[KT_FAILURE_KIND_COUNT] = {
        [KT_FAILURE_UNKNOWN] = "GPU failure",
        [KT_FAILURE_HANG] = "GPU hang",
        [KT_FAILURE_FAULT] = "GPU fault",
    };
    bool is_one = failure->suspect_count == 1 && failure->suspects[0].launches == 1;

    fprintf(out, "%s%s%s%s", style->margin, style->emphasis, titles[failure->kind],
            style->emphasis);
    if (failure->error) {
        fputs(": ", out);
        style->put(failure->error, out);
    } else if (failure->stalled_ns > 0) {
        fprintf(out, ", or a very long kernel: nothing was seen to finish for %s",
                kt_duration(failure->stalled_ns).text);
    }
    fprintf(out, ". %s\n",
            !failure->suspect_count ? "No launch that ktrace saw was in flight."
            : is_one                ? "This launch was in flight:"
                                    : "These launches were in flight, oldest first:");
}

static void put_suspect(const struct kt_suspect *suspect, const char *label,
                        const struct style *style, FILE *out)
{
    fprintf(out, "%s%s", style->margin, style->bullet);
    style->put(label, out);
    if (suspect->where) {
        fputs(" at ", out);
        style->put(suspect->where, out);
    }
    if (suspect->launches != 1)
        fprintf(out, " (%s launches)", kt_count(suspect->launches).text);
    if (suspect->process) {
        fputs(", in ", out);
        style->put(suspect->process, out);
        if (suspect->processes > 1)
            fprintf(out, " and %s more", kt_count(suspect->processes - 1).text);
    }
    putc('\n', out);
}

static void put_rest(const struct kt_failure *failure, size_t listed, const struct style *style,
                     FILE *out)
{
    if (failure->suspect_count > listed)
        fprintf(out, "%s%sand %s more, which the JSON report lists\n", style->margin, style->bullet,
                kt_count(failure->suspect_count - listed).text);
    if (failure->launches_left_out)
        fprintf(out, "%s%sand %s launches that are not listed\n", style->margin, style->bullet,
                kt_count(failure->launches_left_out).text);
    if (!failure->marked && failure->suspect_count > 1)
        fprintf(out, "%s%sRun it again with KTRACE_MARK=1 to narrow this down.\n", style->gap,
                style->margin);
}

static bool put_failure(const struct kt_failure *failure, const struct style *style, FILE *out)
{
    size_t listed = failure->suspect_count < MOST_LISTED ? failure->suspect_count : MOST_LISTED;
    char **labels = KT_SHORTEN_ROWS(failure->suspects, listed, NAME_COLUMNS);
    if (!labels)
        return false;

    put_headline(failure, style, out);
    fputs(listed ? style->gap : "", out);
    for (size_t i = 0; i < listed; i++)
        put_suspect(&failure->suspects[i], labels[i], style, out);
    put_rest(failure, listed, style, out);
    kt_names_free(labels);
    return true;
}

static bool put_section(const struct kt_failure *failure, const struct style *style, FILE *out)
{
    if (!failure->kind)
        return true;
    bool written = put_failure(failure, style, out);
    putc('\n', out);
    return written;
}

bool kt_put_failure_text(const struct kt_failure *failure, FILE *out)
{
    return put_section(failure, &(struct style){"", "  ", "", "", kt_safe_put}, out);
}

bool kt_put_failure_markdown(const struct kt_failure *failure, FILE *out)
{
    return put_section(failure, &(struct style){"", "- ", "**", "\n", kt_markdown_put}, out);
}

bool kt_put_failure_message(const struct kt_profile *profile, FILE *out)
{
    struct kt_figure margin = profile->process.rank < 0
                                  ? kt_figure("ktrace: ")
                                  : kt_figure("ktrace: rank %" PRId64 ": ", profile->process.rank);

    return !profile->failure.kind ||
           put_failure(&profile->failure, &(struct style){margin.text, "  ", "", "", kt_safe_put},
                       out);
}
