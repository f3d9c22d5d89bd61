/* scenarios ROUTE[-ptsz] SCENARIO [ARGUMENT...] */
#include "api/controls.h"
#include "programs/program.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_RUN_S = 100 };

extern const struct scenario *const __start_scenarios[], *const __stop_scenarios[];

struct driver driver;
int driver_version;

static char **words;
static int word_count;
static __typeof__(fake_cuda_announce) *announce; /* NULL on a real driver. */

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("scenario failed: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stdout);
    _exit(1);
}

bool is_fake_driver(void)
{
    return announce;
}

void before_call(const char *function)
{
    if (announce)
        announce(function);
    errno = EDOM;
}

/* Only the fake driver promises to leave errno alone. */
CUresult check_errno(const char *function, CUresult result)
{
    if (announce && errno != EDOM)
        fail("%s changed errno to %d", function, errno);
    if (announce)
        announce(NULL);
    return result;
}

void check_result(const char *function, CUresult result)
{
    if (result != CUDA_SUCCESS)
        fail("%s gave error %d", function, result);
}

const char *word(int index)
{
    if (index >= word_count)
        fail("argument %d is missing", index + 1);
    return words[index];
}

long number(int index)
{
    return strtol(word(index), NULL, 10);
}

bool word_is(int index, const char *text)
{
    return strcmp(word(index), text) == 0;
}

void print_fact(const char *name, long value)
{
    printf("fact %s %ld\n", name, value);
}

void print_figure(const char *name, long value)
{
    printf("figure %s %ld\n", name, value);
}

static int compare_longs(const void *left, const void *right)
{
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

void print_spread(const char *name, long *values, size_t count)
{
    long sum = 0;
    CHECK(count > 0);
    qsort(values, count, sizeof *values, compare_longs);
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    printf("figure %s_mean %ld\nfigure %s_median %ld\nfigure %s_spread %ld\n", name,
           sum / (long)count, name, values[count / 2], name,
           values[count * 3 / 4] - values[count / 4]);
}

long resident_kib(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

void sleep_ns(long ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void start_driver(char *route)
{
    char *suffix = strstr(route, "-ptsz");
    if (suffix)
        *suffix = '\0';
    if (!driver_open(route, suffix))
        fail("no route is called %s", route);

    CU(cuInit, 0);
    CU(cuDriverGetVersion, &driver_version);
    announce = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "fake_cuda_announce");
    print_fact("fake", is_fake_driver());
    use_primary(0);
}

int main(int count, char **arguments)
{
    if (count < 3)
        fail("usage: %s ROUTE[-ptsz] SCENARIO [ARGUMENT...]", arguments[0]);
    words = arguments + 3;
    word_count = count - 3;
    alarm(LONGEST_RUN_S);

    for (const struct scenario *const *entry = __start_scenarios; entry != __stop_scenarios;
         entry++) {
        if (strcmp((*entry)->name, arguments[2]) == 0) {
            start_driver(arguments[1]);
            uint64_t start_ns = now_ns();
            (*entry)->run();
            collect();
            if (getenv("SCENARIO_RUN_TIME"))
                print_figure("run_ns", (long)(now_ns() - start_ns));
            return 0;
        }
    }
    fail("no scenario is called %s", arguments[2]);
}
