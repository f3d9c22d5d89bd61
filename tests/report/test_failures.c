/* Writing inside another program: allocations that fail, disks that refuse, and its locale. */
#include "../failing.h"
#include "report/merge/merge.h"
#include "report/save.h"
#include "sample.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_PATTERN "/tmp/ktrace-test-XXXXXX"

static struct kt_profile profile;
static char folder[sizeof FOLDER_PATTERN];

static void set_up(void)
{
    profile = sample_full();
    memcpy(folder, FOLDER_PATTERN, sizeof folder);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

/* Also shows that no test leaves a temporary file behind. */
static void tear_down(void)
{
    kt_profile_free(&profile);
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

static void write_with_each_allocation_failing(const char *extension, enum kt_grouping grouping)
{
    static char text[1 << 16];
    struct kt_view_options options = {
        .grouping = grouping, .exclude = "stalled", .fold_above = 1, .extent = KT_EVERYTHING};
    char *whole = strdup(written(&profile, extension, &options));

    for (long nth = 1;; nth++) {
        FILE *out = fmemopen(text, sizeof text, "w");
        fail_allocation(nth);
        bool done = kt_report_write(kt_format_of(extension), &profile, &options, out);
        bool failed = stop_failing();
        int error = errno;
        fclose(out);
        ck_assert_msg(done ? strcmp(text, whole) == 0 : failed && error == ENOMEM, "at %ld", nth);
        if (!failed)
            break;
    }
    free(whole);
}

START_TEST(a_writer_without_memory_fails_and_never_drops_text)
{
    write_with_each_allocation_failing(sample_extensions[_i], KT_BY_KERNEL);
    profile = merged(&profile, 1);
    write_with_each_allocation_failing(sample_extensions[_i], KT_BY_KERNEL);
    kt_profile_free(&profile);
    profile = sample_training();
    sample_own(&profile, "gemm", (struct kt_origin){"a.py:1", .module = "Net"}, 400, 2e9);
    write_with_each_allocation_failing(sample_extensions[_i], KT_BY_KERNEL);
}
END_TEST

START_TEST(a_grouping_without_memory_fails)
{
    write_with_each_allocation_failing(".csv", _i);
}
END_TEST

START_TEST(a_merge_without_memory_fails)
{
    for (long nth = 1;; nth++) {
        struct kt_profile sum = {0};
        struct kt_error error;

        fail_allocation(nth);
        struct kt_merge *merge = kt_merge_new();
        bool done = merge && kt_merge_add(merge, &profile, &error) && kt_merge_finish(merge, &sum);
        bool failed = stop_failing();
        kt_merge_free(merge);
        kt_profile_free(&sum);
        ck_assert_msg(done != failed, "at %ld", nth);
        if (done)
            break;
    }
}
END_TEST

START_TEST(saving_makes_folders_and_follows_the_umask)
{
    struct stat status;
    umask(027);

    ck_assert_int_eq(kt_report_save(&profile, NULL, "a//b/r.txt"), 0);
    ck_assert_int_eq(stat("a/b/r.txt", &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0640);
    ck_assert_int_eq(kt_report_save(&profile, NULL, "a/b/r.txt/r.txt"), ENOTDIR);
    ck_assert_int_eq(kt_report_save(&profile, NULL, "r.pdf"), EINVAL);
    ck_assert(unlink("a/b/r.txt") == 0 && rmdir("a/b") == 0 && rmdir("a") == 0);
}
END_TEST

static bool write_a_megabyte(const void *context, FILE *out)
{
    fprintf(out, "%*s", 1 << 20, (const char *)context);
    return true;
}

START_TEST(a_write_that_fails_keeps_the_earlier_report)
{
    struct rlimit limit;
    struct kt_error error;
    ck_assert_int_eq(kt_report_save(&profile, NULL, "r.json"), 0);
    kt_profile_free(&profile);

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, limit.rlim_max});
    int cause = kt_file_save("r.json", write_a_megabyte, "");
    setrlimit(RLIMIT_FSIZE, &limit);

    ck_assert_int_eq(cause, EFBIG);
    ck_assert(kt_report_read("r.json", &profile, &error));
    unlink("r.json");
}
END_TEST

static bool write_while_forking(const void *context, FILE *out)
{
    fputs(context, out);
    pid_t child = fork();
    if (child == 0) {
        fflush(NULL); /* As exit() does. */
        _exit(0);
    }
    return waitpid(child, NULL, 0) == child;
}

START_TEST(a_child_forked_during_a_write_adds_nothing_to_the_file)
{
    struct stat status;
    ck_assert_int_eq(kt_file_save("r.txt", write_while_forking, "once"), 0);
    ck_assert_int_eq(stat("r.txt", &status), 0);
    unlink("r.txt");
    ck_assert_int_eq(status.st_size, strlen("once"));
}
END_TEST

/* The build makes this locale, and meson points LOCPATH at it. */
START_TEST(a_decimal_comma_changes_nothing_and_is_kept)
{
    char *plain = strdup(written(&profile, sample_extensions[_i], NULL));
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));

    ck_assert(strcmp(written(&profile, sample_extensions[_i], NULL), plain) == 0);
    profile = stored(profile);
    ck_assert_double_eq(profile.devices->offset_ns, 2250.5);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    ck_assert_ptr_eq(uselocale((locale_t)0), LC_GLOBAL_LOCALE);
    free(plain);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_writer_without_memory_fails_and_never_drops_text, 0,
                        KT_LENGTH(sample_extensions));
    tcase_add_loop_test(tests, a_grouping_without_memory_fails, 0, KT_BY_COUNT);
    tcase_add_test(tests, a_merge_without_memory_fails);
    tcase_add_test(tests, a_child_forked_during_a_write_adds_nothing_to_the_file);
    tcase_add_test(tests, saving_makes_folders_and_follows_the_umask);
    tcase_add_test(tests, a_write_that_fails_keeps_the_earlier_report);
    tcase_add_loop_test(tests, a_decimal_comma_changes_nothing_and_is_kept, 0,
                        KT_LENGTH(sample_extensions));
}
