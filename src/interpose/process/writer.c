#include "interpose/process/writer.h"

#include "core/message.h"
#include "core/options.h"
#include "core/session.h"
#include "report/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *take(void *taken)
{
    struct kt_profile *profile = taken;
    char host[256] = "";
    if (!kt_session_snapshot(profile))
        return NULL;
    gethostname(host, sizeof host - 1);
    profile->process.pid = getpid();
    profile->process.rank = -1;
    profile->process.started_unix = time(NULL) - (time_t)(profile->process.elapsed_ns / 1e9);
    if (kt_copy_text(&profile->process.program, program_invocation_short_name) &&
        kt_copy_text(&profile->process.host, host))
        return profile;
    kt_profile_free(profile);
    return NULL;
}

bool kt_writer_snapshot(struct kt_profile *profile)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *taken = NULL;

    *profile = (struct kt_profile){0};
    kt_session_collect(0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)64 << 20);
    if (pthread_create(&thread, &attributes, take, profile) == 0)
        pthread_join(thread, &taken);
    pthread_attr_destroy(&attributes);
    return taken;
}

static int save_all(const struct kt_profile *profile, const char *list, bool tell)
{
    int result = 0;
    while (*list) {
        char path[8192];
        size_t at = 0;
        for (; *list && *list != ',' && at < 4096; list++) {
            if (list[0] == '%' && list[1] == 'e')
                at += (size_t)snprintf(path + at, 300, "%.255s", profile->process.program), list++;
            else if (list[0] == '%' && list[1] == 'p')
                at += (size_t)snprintf(path + at, 300, "%d", getpid()), list++;
            else
                path[at++] = *list;
        }
        path[at] = '\0';
        list += *list == ',';
        int error = kt_format_of(path) ? kt_report_save(profile, path) : EINVAL;
        if (error)
            kt_warn("cannot write %s: %s", path, strerror(result = error));
        else if (tell)
            kt_warn("wrote %s", path);
    }
    return result;
}

static void summarize(const struct kt_profile *profile, size_t rows)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return;
    kt_report_summary(profile, rows, out);
    if (fclose(out) == 0)
        kt_write_stderr(text, bytes);
    free(text);
}

int kt_writer_save(const char *path)
{
    struct kt_profile profile;
    if (!kt_writer_snapshot(&profile))
        return ENOMEM;
    int error = save_all(&profile, path ? path : kt_settings()->output, false);
    kt_profile_free(&profile);
    return error;
}

void kt_writer_log(void)
{
    struct kt_profile profile;
    if (kt_writer_snapshot(&profile))
        summarize(&profile, 0);
    kt_profile_free(&profile);
}

static void collect_at_exit(void)
{
    kt_session_collect(kt_now_ns() + 2 * KT_SECOND);
}

static void start(void)
{
    atexit(collect_at_exit);
}

__attribute__((constructor)) static void prepare(void)
{
    kt_session_on_first_call(start);
}

__attribute__((destructor)) static void finish(void)
{
    struct kt_profile profile;
    if (!kt_session_has_calls() || !take(&profile))
        return;
    profile.process.finished = true;
    if (!kt_settings()->quiet)
        summarize(&profile, 10);
    save_all(&profile, kt_settings()->output, !kt_settings()->quiet);
    kt_profile_free(&profile);
}
